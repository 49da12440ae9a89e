package cluster

import (
	"strings"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

func TestATokenReadsTheSameHoweverItWasSaved(t *testing.T) {
	for _, content := range []string{"AB", "AB\r\n\r\n", " AB \r", "\ufeffAB\n", "\xff\xfeA\x00B\x00\r\x00\n\x00"} {
		token, err := ReadToken(llvmtest.Write(t, t.TempDir(), "é t.TXT", content), func(string) {})
		if token.Secret() != "AB" {
			t.Errorf("%q gave %q, %v", content, token.Secret(), err)
		}
	}
}

func FuzzReadToken(f *testing.F) {
	f.Add("\ufeffAB\r\n")
	f.Add("two words")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content string) {
		token, err := ReadToken(llvmtest.Write(t, dir, "token", content), func(string) {})
		secret := token.Secret()
		if (err == nil) == (secret == "") || len(secret) > maxTokenLength || strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' }) {
			t.Errorf("got %q, %v", secret, err)
		}
	})
}

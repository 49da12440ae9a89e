package cluster

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"tracker/corpus/textfile"
)

// A Token is the cluster's credential. It is a struct so that no fmt verb prints it by mistake.
type Token struct {
	secret *string
}

// Secret returns the token itself, or "" for the zero Token.
func (t Token) Secret() string {
	if t.secret == nil {
		return ""
	}
	return *t.secret
}

const maxTokenLength = 1024

var tokenForm = regexp.MustCompile(`^[!-~]+$`)

// ReadToken reads a token, and warns if other users can read the file.
func ReadToken(path string, warn func(string)) (Token, error) {
	file, err := os.Open(path)
	if err != nil {
		return Token{}, fmt.Errorf("cannot read the token: %w; copy here the file that the coordinator made", err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxTokenLength+1))
	if err != nil {
		return Token{}, fmt.Errorf("cannot read the token: %w", err)
	}
	secret := strings.TrimSpace(string(textfile.Clean(content)))
	if len(content) > maxTokenLength || !tokenForm.MatchString(secret) {
		return Token{}, fmt.Errorf("%s does not hold a token, which is one word of ASCII; "+
			"copy the coordinator's file again, or on the coordinator delete it to get a new one", path)
	}
	if info, err := file.Stat(); err == nil && info.Mode().Perm()&0o044 != 0 {
		warn(fmt.Sprintf("other users can read %s, and with it run commands on every worker; chmod 600 it", path))
	}
	return Token{&secret}, nil
}

// MakeToken writes a new token that only its owner can read, unless there is a file at path.
func MakeToken(path string) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".token")
	if err != nil {
		return fmt.Errorf("cannot make the token %s: %w; give --token-file a path in a folder of yours", path, err)
	}
	defer os.Remove(draft.Name())
	_, err = fmt.Fprintln(draft, rand.Text())
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// key derives the embedded server's key. Whoever has the token can check it, so TLS
// needs no certificate authority and no second file.
func (t Token) key() ed25519.PrivateKey {
	seed := sha256.Sum256([]byte("tracker server key\n" + t.Secret()))
	return ed25519.NewKeyFromSeed(seed[:])
}

// Anyone who connects sees the public key, and can try guesses at the token against it.
const minTLSTokenLength = 24

// ServerTLS returns the settings by which a server proves that it has the token.
func (t Token) ServerTLS() (*tls.Config, error) {
	if len(t.Secret()) < minTLSTokenLength {
		return nil, fmt.Errorf("the token has under %d characters, too few beyond loopback; "+
			"delete its file to get a new one", minTLSTokenLength)
	}
	key := t.key()
	template := &x509.Certificate{NotBefore: time.Now(), NotAfter: time.Now().AddDate(10, 0, 0)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return &tls.Config{MinVersion: tls.VersionTLS13,
		Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}, err
}

// clientTLS accepts the token's key, or a certificate for host that this machine trusts.
func (t Token) clientTLS(host string) *tls.Config {
	verify := func(state tls.ConnectionState) error {
		leaf := state.PeerCertificates[0]
		options := x509.VerifyOptions{DNSName: host, Intermediates: x509.NewCertPool()}
		if t.secret != nil && t.key().Public().(ed25519.PublicKey).Equal(leaf.PublicKey) {
			return nil
		}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		if _, err := leaf.Verify(options); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	}
	// InsecureSkipVerify leaves the check to verify, which runs before the token is sent.
	return &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: true, VerifyConnection: verify}
}

// IsLoopback reports whether a host is this machine, whatever DNS says.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

package pipeline

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"tracker/corpus"
	"tracker/pipeline/toolchain/llvmtest"
)

func TestALooseFileIncludesWhatItDoesInPlace(t *testing.T) {
	release := llvmtest.WithTools(t, "clang")
	tools := toolsOf(t, release.Name, Needs(builtInNamed("clang")))
	dir := t.TempDir()
	t.Chdir(dir)
	const use = "\nconst char *taken = TAKEN;\n"
	for name, text := range map[string]string{
		"src/config.h": `#define TAKEN "wrong"`, "cfg/config.h": `#define TAKEN "right"`,
		"lib/lib.h":      `#include "config.h"`,
		"src/tmp/near.h": `#define TAKEN "right"`, "src/blob": "wrong", "blob": "right", "src/data": "right",
		"src/other.c":   `#include "lib.h"` + use,
		"src/up.c":      `#include "../cfg/config.h"` + use,
		"src/comment.c": `#/**/include "tmp/near.h"` + use,
		"src/splice.c":  "#inc\\\nlude \"tmp/near.h\"" + use,
		"src/text.txt":  `#include "tmp/near.h"` + use,
		"src/angled.c":  "#include <config.h>" + use,
		"src/embed.c": "#ifdef __has_embed\nchar taken[] = {\n#embed \"data\"\n};\n" +
			"#else\nchar taken[] = \"right\";\n#endif\n",
		"src/plain.s":  `.incbin "blob"` + "\n",
		"src/macros.S": "#include \"config.h\"\n.incbin \"blob\"\n",
		"src/inline.c": "#include \"tmp/near.h\"\nasm(\".incbin \\\"blob\\\"\");\n",
	} {
		llvmtest.Write(t, ".", name, text)
	}
	for _, command := range []string{
		"other.c -Ilib -Icfg", "up.c", "comment.c", "splice.c", "text.txt -x c", "embed.c",
		"plain.s", "macros.S", "inline.c",
		"angled.c -Wp,-Icfg", "angled.c -Xclang -I -Xclang cfg", "angled.c -iprefix ./ -iwithprefix cfg",
	} {
		t.Run(command, func(t *testing.T) {
			words := strings.Fields(command)
			files, err := corpus.FindLoose("src/"+words[0], []string{"*.txt"})
			llvmtest.Must(t, err)
			plan := Plan{Pipeline: builtInNamed("clang").With(words[1:]), Tools: tools, Corpus: corpus.Of(files[0])}
			runner, err := plan.NewRunner(5 * time.Minute)
			llvmtest.Must(t, err)
			defer runner.Close()
			staged, err := runner.Stage(t.Context(), plan.fileInput(plan.Corpus, 0))
			llvmtest.Must(t, err)
			output, err := runner.RunUncounted(t.Context(), staged)
			llvmtest.Must(t, err)
			object, err := output.Bytes()
			if err != nil || !bytes.Contains(object, []byte("right")) || bytes.Contains(object, []byte("wrong")) {
				t.Errorf("%q took the wrong file (%v)", staged.args, err)
			}
			reproducer := t.TempDir()
			line, err := runner.WriteReproducer(staged, reproducer)
			llvmtest.Must(t, err)
			llvmtest.Run(t, "", "sh", "-c", `cd "$0" && `+line, reproducer)
			if again, _ := os.ReadFile(reproducer + "/output"); !slices.Equal(again, object) {
				t.Error("the reproducer gives another output")
			}
		})
	}
}

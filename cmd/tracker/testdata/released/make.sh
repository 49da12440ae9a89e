#!/bin/sh
# Made data.tar.gz and reports/, given the tracker of commit 09eb36f, gcc, and LLVM and clang 22.
# They stand for folders in use, so never make them again: for a later release, add another folder.
set -eu
tracker=$(realpath "$1")
out=$(dirname "$(realpath "$0")")
export TZ=UTC GIT_CONFIG_GLOBAL=/dev/null
mkdir /tmp/example
cd /tmp/example

mkdir -p sources/numbers sources/text
echo 'int cell; void set(int v) { cell = 1; cell = v; }' >sources/numbers/set.c
echo 'int sum(int n) { int s = 0; while (n) s += n--; return s; }' >sources/numbers/sum.c
echo 'int length(const char *s) { int n = 0; while (s[n]) n++; return n; }' >sources/text/length.c
"$tracker" corpus add tiny sources --clang clang-22 -- -ffreestanding -nostdinc

git init --quiet --initial-branch=main repo
# It has no C library, so the data folder gets a copy of nothing but this.
cat >repo/opt.c <<'EOF'
#include "settings.h"

void work(void) {
  for (volatile long i = 0; i < ROUNDS; i++) {
  }
}

void start(long *stack) {
  long argc = stack[0], result;
  char **argv = (char **)(stack + 1), *more[argc + 2];
  for (long i = 0; i < argc; i++)
    more[i] = argv[i];
  more[argc] = EXTRA, more[argc + 1] = 0;
  work();
  __asm__ volatile("syscall" // execve
                   : "=a"(result)
                   : "a"(59), "D"("/usr/bin/opt-22"), "S"(more), "d"(argv + argc + 1)
                   : "rcx", "r11", "memory");
  __builtin_trap();
}

__asm__(".globl _start\n_start: mov %rsp, %rdi\ncall start");
EOF
build='mkdir -p build/bin && gcc -static -nostdlib -fno-stack-protector opt.c -o build/bin/opt'
day=0
commit() { # TAG ROUNDS EXTRA SUBJECT
  day=$((day + 1))
  export GIT_AUTHOR_DATE="2026-01-0${day}T12:00:00Z" GIT_COMMITTER_DATE="2026-01-0${day}T12:00:00Z"
  printf '#define ROUNDS %s\n#define EXTRA %s\n' "$2" "$3" >repo/settings.h
  git -C repo add opt.c settings.h
  git -C repo -c user.name=test -c user.email=test@example.com commit --quiet --message "$4"
  git -C repo tag "$1"
}
snapshot() {
  (cd repo && sh -c "$build")
  "$tracker" snapshot "$1" repo/build
}
keep='"-dse-memoryssa-scanlimit=0"'
commit base 1 0 'Start'
snapshot before
commit same 2 0 'Change nothing that matters'
commit broken oops 0 'Break the build'
commit mended 3 0 'Mend the build'
commit slow 500000 "$keep" 'Work harder, and keep dead stores'
snapshot after
commit last 500001 "$keep" 'Change nothing again'
commit rebuilt 500002 "$keep" 'Build in another way'

flags='--corpus=tiny --passes=dse --passes=sroa'
"$tracker" run --each --from=base --to=last --repo=repo --build="$build" --corpus=tiny --passes=dse
"$tracker" run --from=base --to=slow --repo=repo --build="$build" $flags
"$tracker" run --from=rebuilt --to=rebuilt --repo=repo --build="$build -w" --corpus=tiny --passes=dse
"$tracker" run --from=before --to=after --explain=all $flags

# The checkouts are a cache, and hold files of git's.
rm -rf .tracker/builds
tar --create --sort=name --owner=0 --group=0 --numeric-owner .tracker | gzip -9n >"$out/data.tar.gz"

mkdir -p "$out/reports"
report() {
  name=$1
  shift
  "$tracker" "$@" >"$out/reports/$name"
}
report history.txt history
report history.json history --format=json
report compare.txt compare before after $flags
report compare.json compare before after $flags --format=json
report compare.md compare before after $flags --format=markdown
report compare.csv compare before after $flags --format=csv
report corpus-list.txt corpus list
report snapshot.txt snapshot

"$tracker" serve --address=127.0.0.1:0 >address &
trap "kill $!" EXIT
until [ -s address ]; do sleep 0.1; done
# The first request may run out of time before it has found each cause.
for api in history history history graphs passes 'compare?from=base&to=slow'; do
  curl --silent --fail --noproxy '*' "$(grep -o 'http://.*' address)api/$api" >"$out/reports/api-${api%\?*}.json"
done

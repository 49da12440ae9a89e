#!/bin/sh
# A reducer's test. The tracker that started it has the warm code caches, so this only names the
# candidate and ends with the status that it is told. Tests may run at once, so each has its own pipe.
candidate=${1:-$CANDIDATE}
[ "${candidate#/}" != "$candidate" ] || candidate=$PWD/$candidate
mkfifo "$candidate.answer" && exec 3<>"$candidate.answer" || exit 1
printf '%s\0' "$candidate" >"$TMPDIR/questions"
read -r status <&3
exit "${status:-1}"

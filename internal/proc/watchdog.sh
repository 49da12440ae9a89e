# Leads a session: runs its arguments and writes their status to descriptor 3.
# Once standard input closes, kills the rest of the session. A process group
# would not do, because ninja gives every compiler a group of its own.

{ "$@" 3>&-; echo $? >&3; } </dev/null &
exec 3>&- 2>/dev/null
read -r _

survivors=yes
while [ "$survivors" ]; do
	survivors=
	for file in /proc/[0-9]*/stat; do
		read -r stat <"$file" || continue
		pid=${stat%% *}
		set -- ${stat##*) } # state, parent, group, session
		if [ "$4" = $$ ] && [ "$pid" != $$ ] && [ "$1" != Z ]; then
			kill -KILL "$pid" && survivors=yes
		fi
	done
done
exit 0

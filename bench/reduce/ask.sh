# llvm-reduce's test. The tracker that started it has the warm code caches, so
# this only names the candidate and ends with the status that it is told.
echo "${1##*/}" >questions
read -r status <answers
exit "${status:-1}"

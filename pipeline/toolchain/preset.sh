# Builds the targets in $1, with the other arguments as CMake's options.
set -e
targets=$1
shift

# Paths relative to the checkout let other checkouts share the compiler cache.
export CCACHE_BASEDIR="$PWD"

# Configuring LLVM is slow, and ninja does it when a CMake file changes.
if [ "$(cat build/tracker-options 2>/dev/null)" != "$*" ]; then
	rm -f build/tracker-options
	cmake -S llvm -B build -G Ninja "$@"
	printf '%s\n' "$*" >build/tracker-options
fi

IFS='
'
set -f
cmake --build build --target $targets

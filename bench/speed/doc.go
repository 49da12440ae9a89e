// Package speed holds the benchmarks behind docs/performance.md. Each runs the
// same work natively and counted, turn about, so that a machine's moods hit both.
package speed

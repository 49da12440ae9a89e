// Package speed holds the benchmarks behind docs/performance.md. Each runs the
// same work natively and counted, interleaved, so that the machine's drift affects both.
package speed

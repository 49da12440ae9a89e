; Optimizing or compiling this fires counters in any build that has some.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@cell = global i32 0

define i32 @twice(i32 %value) {
  store i32 1, i32* @cell
  store i32 %value, i32* @cell
  %same = add i32 %value, 0
  %sum = add i32 %same, %same
  ret i32 %sum
}

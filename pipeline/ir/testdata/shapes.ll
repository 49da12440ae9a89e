; Seventeen instructions, in every layout that the printer has for one.
target triple = "x86_64-unknown-linux-gnu"

declare void @may_throw()
declare i32 @__gxx_personality_v0(...)

define internal { i32, i32 } @"odd (name) @{"(void (i32)* %callback, i32 %"a)") unnamed_addr section "hot" {
  call void %callback(i32 %"a)")
  ret { i32, i32 } zeroinitializer
}

define i32 @choose(i32 %n) personality i32 (...)* @__gxx_personality_v0 {
entry:
  %slot = alloca i32
  store i32 %n, i32* %slot
  switch i32 %n, label %join [
    i32 1, label %risky
    i32 2, label %twice
  ]
risky:
  invoke void @may_throw() to label %join unwind label %landing
landing:
  %exception = landingpad { i8*, i32 } cleanup catch i8* null
  resume { i8*, i32 } %exception
twice:
  %doubled = shl i32 %n, 1
  br label %join
join:
  %result = phi i32 [ 0, %entry ], [ 1, %risky ], [ %doubled, %twice ]
  %saved = load i32, i32* %slot
  %sum = add i32 %result, %saved
  ret i32 %sum
}

define void @untouched() noinline optnone !dbg !3 {
  call void @llvm.dbg.value(metadata i32 0, metadata !4, metadata !DIExpression()), !dbg !5
  %pair = call { i32, i32 } @"odd (name) @{"(void (i32)* null, i32 0), !dbg !5
  call void @may_throw(), !dbg !5
  ret void
}

declare void @llvm.dbg.value(metadata, metadata, metadata)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!llvm.ident = !{!6}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, producer: "PRODUCER", emissionKind: FullDebug)
!1 = !DIFile(filename: "PATH.c", directory: "/PATH")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "untouched", file: !1, type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "x", scope: !3, file: !1)
!5 = !DILocation(line: 1, scope: !3)
!6 = !{!"PRODUCER"}

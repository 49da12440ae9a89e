// A pass plugin that marks every function with ROUNDS.
#include "llvm/Passes/PassBuilder.h"
#if __has_include("llvm/Plugins/PassPlugin.h")
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

#include "rounds.h"

using namespace llvm;

// The base class that supplies the first three has no name that all releases share.
struct Mark {
  static StringRef name() { return "Mark"; }
  static bool isRequired() { return false; }
  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)>) { OS << "mark"; }

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    F.addFnAttr("rounds", std::to_string(ROUNDS));
    return PreservedAnalyses::all();
  }
};

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "mark", "1", [](PassBuilder &Builder) {
            Builder.registerPipelineParsingCallback([](StringRef Name, FunctionPassManager &Passes, auto) {
              if (Name == "mark")
                Passes.addPass(Mark());
              return Name == "mark";
            });
          }};
}

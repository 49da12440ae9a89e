add_tool(mlir-opt ${REAL_OPT})

add_tool(opt ${REAL_OPT})

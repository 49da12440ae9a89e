add_tool(lld ${REAL_LLD})

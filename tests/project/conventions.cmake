# No header of INCLUDE/qgraph has a global variable that can change, and each undefines the macros that it uses.
cmake_minimum_required(VERSION 3.20)

file(STRINGS ${INCLUDE}/qgraph/core/define_macros.inc lines REGEX "^#define")
string(REGEX MATCHALL "QGRAPH_[A-Z0-9_]+" macros "${lines}")
list(JOIN macros "|" any_macro)

file(GLOB_RECURSE headers RELATIVE ${INCLUDE} ${INCLUDE}/qgraph/*)
foreach(header ${headers})
  file(READ ${INCLUDE}/${header} code)
  string(REPLACE ";" "=" code "${code}")

  # A declaration that ends, or reaches its initializer, before any parenthesis is of a variable.
  string(REGEX MATCHALL "\n *(static|inline|extern|thread_local) [^(\n={]*[={]" variables "${code}")
  list(FILTER variables EXCLUDE REGEX "^\n *[a-z ]* (const|constexpr|namespace) ")
  foreach(variable ${variables})
    message(SEND_ERROR "${header} has global state that can change: ${variable}")
  endforeach()

  # Without the pair, an #ifdef would quietly depend on who included the header.
  if(header MATCHES "hpp$" AND code MATCHES "${any_macro}|define_macros"
     AND NOT code MATCHES "core/define_macros.inc.*core/undefine_macros.inc")
    message(SEND_ERROR "${header} must include core/define_macros.inc before its code, and core/undefine_macros.inc after")
  endif()
endforeach()

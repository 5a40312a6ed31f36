# Writes OUTPUT, the C file behind base/embedded.h, from FILES, which lie under ROOT.
set(arrays "")
set(rows "")
foreach(path IN LISTS FILES)
  file(RELATIVE_PATH name "${ROOT}" "${path}")
  string(MAKE_C_IDENTIFIER "file_${name}" symbol)
  file(READ "${path}" bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(APPEND arrays "static const unsigned char ${symbol}[] = {${bytes}0};\n")
  string(APPEND rows "    {\"${name}\", (const char *)${symbol}},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"base/embedded.h\"\n${arrays}"
     "const struct embedded_file embedded_files[] = {\n${rows}    {0, 0}};\n")

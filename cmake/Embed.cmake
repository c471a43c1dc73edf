# A script that writes the page's files and openapi.yaml, from the folder SERVICE, into the C++ file OUTPUT.
function(embed path file)
  file(READ "${file}" hex HEX)
  string(LENGTH "${hex}" digits)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  file(APPEND "${OUTPUT}" "      {R\"(${path})\", {\"${bytes}\", ${digits} / 2}},\n")
endfunction()

file(WRITE "${OUTPUT}" "#include \"MxBase/Service/Files.h\"

const std::map<std::string_view, std::string_view>& MxBase::Service::EmbeddedFiles() {
  static const std::map<std::string_view, std::string_view> files{
")
embed(openapi.yaml "${SERVICE}/openapi.yaml")
file(GLOB_RECURSE paths RELATIVE "${SERVICE}/Page" "${SERVICE}/Page/*")
foreach(path IN LISTS paths)
  embed("${path}" "${SERVICE}/Page/${path}")
endforeach()
file(APPEND "${OUTPUT}" "  };\n  return files;\n}\n")

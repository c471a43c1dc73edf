# Only the headers are needed, since the library is loaded at run time. `./mx onnxruntime` puts them in the cache.
file(GLOB cached_headers "${mxbase_cache}/onnxruntime-headers-*")

if(MXBASE_ONNXRUNTIME_HEADERS AND NOT EXISTS "${MXBASE_ONNXRUNTIME_HEADERS}/onnxruntime_c_api.h")
  message(NOTICE "There is no onnxruntime_c_api.h in ${MXBASE_ONNXRUNTIME_HEADERS}; looking elsewhere")
  unset(MXBASE_ONNXRUNTIME_HEADERS CACHE)
endif()
find_path(MXBASE_ONNXRUNTIME_HEADERS onnxruntime_c_api.h HINTS ${cached_headers}
          PATH_SUFFIXES onnxruntime onnxruntime/core/session DOC "The folder of onnxruntime_c_api.h; optional")

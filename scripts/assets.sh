# shellcheck shell=bash
# Fetches the video, detector, RTSP server, ONNX Runtime and nanobind for the demo, tests and benchmarks.
# Sourced after setup.sh.

readonly DEFAULT_DETECTOR=yolox-nano
readonly FALLBACK_DETECTOR=detr-resnet-50
readonly PACKAGED_VIDEO=/usr/share/doc/opencv-doc/examples/data/vtest.avi
readonly MEDIAMTX_VERSION=1.17.1
readonly NANOBIND_VERSION=3.1.0
readonly ONNXRUNTIME_VERSION=1.32.0
readonly ONNXRUNTIME_HEADERS_VERSION=1.24.2

use_test_data() {
  [[ -n ${MXBASE_TEST_DATA:-} ]] || return 0
  [[ -d $MXBASE_TEST_DATA ]] || wrong_usage "MXBASE_TEST_DATA names '$MXBASE_TEST_DATA', which is not a folder"
  MXBASE_TEST_DATA=$(realpath "$MXBASE_TEST_DATA")
  export MXBASE_MODEL_PATH=${MXBASE_MODEL_PATH:+$MXBASE_MODEL_PATH:}$MXBASE_TEST_DATA/models
}

# Installing opencv-doc would not do: container images tell dpkg to leave out /usr/share/doc.
unpack_sample_video() (
  local destination=$1 scratch
  command -v apt-get >/dev/null || fail "the sample video comes from Debian; put OpenCV's vtest.avi at $destination"
  say "downloading the package opencv-doc for its sample video"
  mkdir -p "$CACHE"
  scratch=$(mktemp -d "$CACHE/unpack.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch" || exit
  if ! apt-get download -qq opencv-doc &>/dev/null; then
    update_package_lists
    apt-get download -qq opencv-doc >&2
  fi
  dpkg-deb --fsys-tarfile opencv-doc_*.deb | tar --extract --to-stdout ".$PACKAGED_VIDEO" >video
  mv video "$destination"
)

# Prints the path of vtest.avi.
fetch_sample_video() {
  local video cached=$CACHE/vtest.avi
  for video in "$cached" "$PACKAGED_VIDEO" ${MXBASE_TEST_DATA:+"$MXBASE_TEST_DATA/video/vtest.avi"}; do
    if [[ -s $video ]]; then
      echo "$video"
      return
    fi
  done
  unpack_sample_video "$cached"
  echo "$cached"
}

# Prints the path of MediaMTX, or nothing if there is no way to get it. Debian has no package of it.
fetch_rtsp_server() {
  local prefix=$CACHE/mediamtx-$MEDIAMTX_VERSION
  command -v mediamtx && return
  if [[ ! -x $prefix/bin/mediamtx ]] && command -v micromamba >/dev/null; then
    say "installing MediaMTX $MEDIAMTX_VERSION from conda-forge into $prefix"
    micromamba create --yes --quiet -p "$prefix" --override-channels -c conda-forge "mediamtx=$MEDIAMTX_VERSION" >&2 ||
      rm -rf "$prefix"
  fi
  if [[ -x $prefix/bin/mediamtx ]]; then
    echo "$prefix/bin/mediamtx"
  else
    say "the tests that need an RTSP server will be skipped: there is no mediamtx, and no micromamba could install it"
  fi
}

# Unpacks nanobind into the cache, where CMake looks for it.
fetch_nanobind() {
  local folder=$CACHE/nanobind-$NANOBIND_VERSION
  [[ ! -d $folder ]] || return 0
  say "installing nanobind $NANOBIND_VERSION into $folder"
  rm -rf "$CACHE/unpack.nanobind"
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check --no-deps --no-compile \
    --only-binary=:all: --target "$CACHE/unpack.nanobind" "nanobind==$NANOBIND_VERSION" >&2
  mv -T "$CACHE/unpack.nanobind" "$folder"
}

# fetch_detector MXPIPE: prints the name of a detector whose weights are now at hand.
fetch_detector() {
  local mxpipe=$1 reason status=0
  # Progress goes straight to the user; an error is held back, to be part of the one line below.
  reason=$("$mxpipe" models fetch "$DEFAULT_DETECTOR" 2>&1 >/dev/null | while IFS= read -r line; do
    if [[ $line == info:* ]]; then printf '%s\n' "$line" >&2; else printf '%s ' "${line#error: }"; fi
  done) || status=$?
  if ((status == 0)); then
    echo "$DEFAULT_DETECTOR"
    return
  fi
  # Ctrl-C or a crash is no reason to try another model.
  if ((status > 2)); then
    say "mxpipe ended with status $status. $reason"
    exit "$status"
  fi
  say "using $FALLBACK_DETECTOR instead of $DEFAULT_DETECTOR: ${reason% }"
  "$mxpipe" models fetch "$FALLBACK_DETECTOR" >/dev/null
  echo "$FALLBACK_DETECTOR"
}

# Unpacks the headers of ONNX Runtime, which only conda-forge has, and Microsoft's library into the cache, where CMake
# looks for the headers. Prints the path of the library, or nothing if there is no way to get the headers.
fetch_onnxruntime() (
  local headers=$CACHE/onnxruntime-headers-$ONNXRUNTIME_HEADERS_VERSION scratch
  local library=$CACHE/onnxruntime-$ONNXRUNTIME_VERSION/libonnxruntime.so.$ONNXRUNTIME_VERSION
  mkdir -p "$CACHE"
  scratch=$(mktemp -d "$CACHE/unpack.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  if [[ ! -d $headers ]] && command -v micromamba >/dev/null; then
    say "installing the headers of ONNX Runtime $ONNXRUNTIME_HEADERS_VERSION from conda-forge into $headers"
    micromamba create --yes --quiet --no-deps -p "$scratch/conda" --override-channels -c conda-forge \
      "onnxruntime-cpp=$ONNXRUNTIME_HEADERS_VERSION=*cpu*" >&2 &&
      mv -T "$scratch/conda/include/onnxruntime/core/session" "$headers"
  fi
  if [[ ! -d $headers ]]; then
    say "ONNX Runtime is left out: no micromamba could install its headers"
    return
  fi
  if [[ ! -f $library ]]; then
    say "installing ONNX Runtime $ONNXRUNTIME_VERSION into ${library%/*}"
    PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check --no-deps --no-compile \
      --only-binary=:all: --target "$scratch/wheel" "onnxruntime==$ONNXRUNTIME_VERSION" >&2
    mkdir -p "${library%/*}"
    mv "$scratch/wheel/onnxruntime/capi/${library##*/}" "$library"
  fi
  echo "$library"
)

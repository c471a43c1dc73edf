# shellcheck shell=bash
# Configures and builds a CMake preset. Sourced after setup.sh, with $root set.
: "${root:?}"

readonly MEGABYTES_PER_JOB=1200
readonly NVCC_VERSION=13.0

usable_cores() {
  local cores quota period
  cores=$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)
  if read -r quota period 2>/dev/null </sys/fs/cgroup/cpu.max && [[ $quota != max ]]; then
    quota=$(((quota + period - 1) / period))
    cores=$((quota < cores ? quota : cores))
  fi
  echo "$cores"
}

usable_megabytes() {
  local megabytes limit
  megabytes=$(awk '/^MemAvailable:/ { print int($2 / 1024) }' /proc/meminfo)
  if read -r limit 2>/dev/null </sys/fs/cgroup/memory.max && [[ $limit != max ]]; then
    limit=$((limit >> 20))
    megabytes=$((limit < megabytes ? limit : megabytes))
  fi
  echo "$megabytes"
}

compile_jobs() {
  local cores fit
  cores=$(usable_cores)
  fit=$(($(usable_megabytes) / MEGABYTES_PER_JOB))
  echo $((fit < 1 ? 1 : fit < cores ? fit : cores))
}

build_folder() {
  if [[ $1 == release ]]; then echo "$root/build"; else echo "$root/build-$1"; fi
}

# install_for_preset PRESET [PACKAGE]...
install_for_preset() {
  grep -qsF "\"name\": \"$1\"" "$root/CMakePresets.json" "$root/CMakeUserPresets.json" ||
    wrong_usage "unknown preset '$1'"
  if [[ $1 == *compute ]]; then
    install_packages "${COMPUTE_PACKAGES[@]}" "${@:2}"
  else
    install_packages "${BUILD_PACKAGES[@]}" "${@:2}"
  fi
  if [[ $1 == cuda* ]]; then use_nvcc; fi
}

# Names a CUDA compiler in CUDACXX, where CMake looks. Debian's is too old, so a missing one comes from conda-forge.
use_nvcc() {
  local prefix=$CACHE/nvcc-$NVCC_VERSION
  export CUDACXX=${CUDACXX:-$(command -v nvcc /usr/local/cuda/bin/nvcc | head -n 1)}
  [[ -z $CUDACXX ]] || return 0
  if [[ ! -x $prefix/bin/nvcc ]]; then
    command -v micromamba >/dev/null || fail "install the CUDA toolkit, 12.8 or later, or else micromamba, which can get it"
    say "installing nvcc $NVCC_VERSION from conda-forge into $prefix"
    micromamba create --yes --quiet -p "$prefix" --override-channels -c conda-forge "cuda-nvcc-impl=$NVCC_VERSION" >&2 ||
      { rm -rf "$prefix" && fail "nvcc could not be installed"; }
  fi
  CUDACXX=$prefix/bin/nvcc
}

# Runs before every build, so that CMake notices the libraries installed since the last one.
configure() {
  local options=()
  if [[ ${CI:-} == true ]]; then options+=(-DMXBASE_WARNINGS_AS_ERRORS=ON); fi
  cmake -S "$root" --preset "$1" -B "$(build_folder "$1")" --log-level=NOTICE "${options[@]}" >/dev/null
}

# build PRESET [TARGET]...
build() {
  local preset=$1 targets=("${@:2}")
  configure "$preset"
  cmake --build "$(build_folder "$preset")" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(compile_jobs)}" \
    --target "${targets[@]:-all}" >&2
}

# shellcheck shell=bash
# Configures and builds a CMake preset. Sourced after setup.sh, with $root set.
: "${root:?}"

readonly MEGABYTES_PER_JOB=1200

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
  if [[ $1 == compute ]]; then
    install_packages "${COMPUTE_PACKAGES[@]}" "${@:2}"
  else
    install_packages "${BUILD_PACKAGES[@]}" "${@:2}"
  fi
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

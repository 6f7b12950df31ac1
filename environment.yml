name: ogham
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain. Keep the LLVM pins: left free, the solver picks clang 9.
  - clang=22.1
  - clangxx=22.1
  - clang-tools=22.1
  - clang-format=22.1
  - compiler-rt=22.1
  - lld=22.1
  - llvm-tools=22.1
  - gxx=16.2                 # fixes the libstdc++ that clang uses
  - sysroot_linux-64=2.34    # oldest glibc the binaries run on
  - ccache=4.14
  - cmake=4.4
  - ninja=1.13
  - pkg-config=0.29
  # Libraries
  - libboost-devel=1.91
  - simdjson=4.6
  - croaring=4.7
  - libhwy=1.4
  - zstd=1.5
  - zlib=1.3
  - xxhash=0.8
  - re2=2025.11
  - fast_float=8.1
  - spdlog=1.17              # brings fmt
  - cli11=2.7
  - tomlplusplus=3.3
  - mimalloc=3.2
  - libutf8proc=2.11
  - tzdata=2026c
  - libcurl=8.23
  - libsqlite=3.54
  - libpq=18.6
  - mariadb-connector-c=3.4
  - libmemcached=1.0
  - aws-sdk-cpp=1.11
  - librdkafka=2.14
  - libedit=3.1
  # Tests, benchmarks and linters
  - gtest=1.17
  - gmock=1.17
  - python=3.13
  - python-duckdb=1.5
  - pytest=9.1
  - python-confluent-kafka=2.14
  - pytz
  - ruff=0.16
  - mypy=1.20
  - shellcheck=0.11

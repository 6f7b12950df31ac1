# The flags of `./dev test asan` and `./dev test tsan`.

set(OGHAM_SANITIZER "" CACHE STRING "asan, tsan, or empty for the ordinary build")

set(asan_flags "-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS")
set(tsan_flags "-fsanitize=thread")

set(OGHAM_OPTIMISATION -O2)
if(OGHAM_SANITIZER)
  set(OGHAM_OPTIMISATION -O1)
  string(APPEND CMAKE_CXX_FLAGS " ${${OGHAM_SANITIZER}_flags} -DOGHAM_SANITIZED"
                                " -gline-tables-only -fno-omit-frame-pointer")
endif()
set(CMAKE_CXX_FLAGS_RELEASE ${OGHAM_OPTIMISATION})

ogham_library(protocol PUBLIC ogham_backends ogham_exec ogham_net)

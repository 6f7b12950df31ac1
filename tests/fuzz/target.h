#pragma once

#include <string>
#include <string_view>
#include <vector>

// What each fuzz target defines.

namespace ogham {

/// Sound inputs from which the search starts. It is called in the root of the checkout.
std::vector<std::string> sample_inputs();

/// May throw Error of any kind but kInternal. Anything else that goes wrong is a finding.
void consume(std::string_view input);

}  // namespace ogham

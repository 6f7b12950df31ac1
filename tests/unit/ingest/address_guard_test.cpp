#include "ingest/sources/address_guard.h"

#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "base/error.h"

// Nothing here is dialled or looked up: every address is a number.

namespace ogham {
namespace {

bool allows(const std::vector<std::string>& allowed, const std::string& address,
            const std::string& host = "files.example") {
  return AddressGuard(allowed).allows(host, resolve(address, 80));
}

TEST(AddressGuard, AllowsOnlyPublicAddressesByItself) {
  for (const char* address :
       {"0.0.0.0", "10.1.2.3", "100.64.0.1", "127.0.0.2", "169.254.0.1", "172.31.255.255",
        "192.168.0.1", "224.0.0.1", "255.255.255.255", "::", "::1", "::ffff:10.0.0.1", "::10.0.0.1",
        "64:ff9b::7f00:1", "2002:7f00:1::", "fd00::1", "fe80::1", "ff02::1"}) {
    EXPECT_FALSE(allows({}, address)) << address;
  }
  for (const char* address : {"11.0.0.0", "172.32.0.0", "223.255.255.255", "::ffff:11.0.0.0",
                              "64:ff9b::b00:0", "2600::"}) {
    EXPECT_TRUE(allows({}, address)) << address;
  }
}

TEST(AddressGuard, AllowsWhatIsListed) {
  EXPECT_TRUE(allows({"10.16.0.0/12"}, "10.31.0.1"));
  EXPECT_FALSE(allows({"10.16.0.0/12"}, "10.32.0.1"));
  EXPECT_TRUE(allows({"fd00::/8"}, "fd12::1"));
  EXPECT_TRUE(allows({"::1"}, "::1"));
  EXPECT_TRUE(allows({"[::1]:80"}, "::1"));
  EXPECT_FALSE(allows({"10.0.0.1:81"}, "10.0.0.1"));
  EXPECT_TRUE(allows({"FILES.example"}, "10.0.0.1"));
  EXPECT_TRUE(allows({"*.example"}, "10.0.0.1"));
  EXPECT_FALSE(allows({"*.example"}, "10.0.0.1", "badexample"));
}

TEST(AddressGuard, RefusesAnEntryThatItCannotRead) {
  for (const char* entry : {"", "10.0.0.0/33", "http://host", "host/8", "/8", "host:x"}) {
    EXPECT_THROW(allows({entry}, "10.0.0.1"), Error) << entry;
  }
}

}  // namespace
}  // namespace ogham

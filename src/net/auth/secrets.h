#pragma once

#include <string>
#include <string_view>

// The cryptography of signing in. Digests, signatures and secrets are 64 hexadecimal digits.

namespace ogham {

std::string random_secret();

/// SHA-256. Only for what is too random to guess.
std::string digest_of(std::string_view text);

/// HMAC-SHA256.
std::string signature_of(std::string_view key, std::string_view text);

/// Takes a time that does not depend on where they differ.
bool secrets_equal(std::string_view a, std::string_view b);

/// Slow on purpose. The result names its method and holds its salt.
std::string hash_password(std::string_view password, std::string_view salt = random_secret());

/// Just as slow if `hash` is empty or malformed, which no password matches.
bool password_matches(std::string_view password, std::string_view hash);

/// The value of an Authorization header.
std::string basic_authorization(std::string_view user, std::string_view password);

}  // namespace ogham

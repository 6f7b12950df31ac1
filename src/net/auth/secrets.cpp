#include "net/auth/secrets.h"

#include <array>
#include <ranges>
#include <vector>

#include <absl/strings/escaping.h>
#include <fmt/ranges.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include "base/error.h"
#include "base/number_text.h"

namespace ogham {
namespace {

using Block = std::array<unsigned char, 32>;

constexpr std::string_view kMethod = "pbkdf2-sha256";
constexpr int kRounds = 600'000;

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

int size_of(std::string_view text) {
  return static_cast<int>(text.size());
}

std::string hex(const Block& block) {
  return fmt::format("{:02x}", fmt::join(block, ""));
}

std::string stretch(std::string_view password, std::string_view salt, int rounds) {
  Block key{};
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size follows.
  ensure(PKCS5_PBKDF2_HMAC(password.data(), size_of(password), bytes_of(salt), size_of(salt),
                           rounds, EVP_sha256(), key.size(), key.data()) == 1,
         "PBKDF2 failed");
  return fmt::format("{}${}${}${}", kMethod, rounds, salt, hex(key));
}

}  // namespace

std::string random_secret() {
  Block bytes{};
  ensure(RAND_bytes(bytes.data(), bytes.size()) == 1, "the system gave no random bytes");
  return hex(bytes);
}

std::string digest_of(std::string_view text) {
  Block digest{};
  ensure(EVP_Digest(text.data(), text.size(), digest.data(), nullptr, EVP_sha256(), nullptr) == 1,
         "SHA-256 failed");
  return hex(digest);
}

std::string signature_of(std::string_view key, std::string_view text) {
  Block signature{};
  ensure(HMAC(EVP_sha256(), key.data(), size_of(key), bytes_of(text), text.size(), signature.data(),
              nullptr) != nullptr,
         "HMAC failed");
  return hex(signature);
}

bool secrets_equal(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string hash_password(std::string_view password, std::string_view salt) {
  return stretch(password, salt, kRounds);
}

bool password_matches(std::string_view password, std::string_view hash) {
  auto parts = hash | std::views::split('$') | std::ranges::to<std::vector<std::string>>();
  parts.resize(3);
  const auto rounds = static_cast<int>(parse_long(parts[1]).value_or(0));
  return secrets_equal(stretch(password, parts[2], rounds > 0 ? rounds : kRounds), hash);
}

std::string basic_authorization(std::string_view user, std::string_view password) {
  return "Basic " + absl::Base64Escape(fmt::format("{}:{}", user, password));
}

}  // namespace ogham

#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include <boost/pfr/core.hpp>

// The binary form of plain values that pass between roles. A struct is its fields in order, so a
// message needs no code of its own. A class supplies `to_wire(WireWriter&, const T&)` and
// `from_wire(WireReader&, T&)` beside its definition. Not for stored data: it changes with the
// structs.

namespace ogham {

template <typename T>
concept WireNumber = std::is_arithmetic_v<T> || std::is_enum_v<T>;

class WireWriter {
 public:
  template <typename T>
  void write(const T& value) {
    if constexpr (requires { to_wire(*this, value); }) {
      to_wire(*this, value);
    } else if constexpr (WireNumber<T>) {
      write_bytes(&value, sizeof value);
    } else {
      boost::pfr::for_each_field(value, [this](const auto& field) { this->write(field); });
    }
  }

  void write(std::string_view text) {
    write<std::uint64_t>(text.size());
    bytes_.append(text);
  }

  void write(const std::string& text) { write(std::string_view(text)); }

  template <typename T>
  void write(const std::vector<T>& items) {
    write<std::uint64_t>(items.size());
    for (const T& item : items) write(item);
  }

  template <typename Key, typename T>
  void write(const std::map<Key, T>& items) {
    write<std::uint64_t>(items.size());
    for (const auto& [key, item] : items) {
      write(key);
      write(item);
    }
  }

  template <typename T>
  void write(const std::optional<T>& item) {
    write(item.has_value());
    if (item) write(*item);
  }

  template <typename T>
  void write(const std::shared_ptr<const T>& item) {
    write(item != nullptr);
    if (item) write(*item);
  }

  template <typename... Ts>
  void write(const std::variant<Ts...>& choice) {
    write(static_cast<std::uint8_t>(choice.index()));
    std::visit([this](const auto& item) { this->write(item); }, choice);
  }

  void write_bytes(const void* data, std::size_t size) {
    bytes_.append(static_cast<const char*>(data), size);
  }

  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

/// Reads what WireWriter wrote. Throws kCorrupt if the bytes run out or nest without end.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : rest_(bytes) {}

  template <typename T>
  T read() {
    T value{};
    read(value);
    return value;
  }

  template <typename T>
  void read(T& value) {
    if constexpr (WireNumber<T>) {
      const std::string_view bytes = read_bytes(sizeof value);
      std::memcpy(&value, bytes.data(), bytes.size());
    } else {
      descend();
      if constexpr (requires { from_wire(*this, value); }) {
        from_wire(*this, value);
      } else {
        boost::pfr::for_each_field(value, [this](auto& field) { this->read(field); });
      }
      --depth_;
    }
  }

  void read(bool& flag) { flag = read<std::uint8_t>() != 0; }

  void read(std::string& text) { text = read_bytes(read_count()); }

  template <typename T>
  void read(std::vector<T>& items) {
    items.clear();
    for (std::size_t left = read_count(); left > 0; --left) items.push_back(read<T>());
  }

  template <typename Key, typename T>
  void read(std::map<Key, T>& items) {
    items.clear();
    for (std::size_t left = read_count(); left > 0; --left) read(items[read<Key>()]);
  }

  template <typename T>
  void read(std::optional<T>& item) {
    item.reset();
    if (read<bool>()) item = read<T>();
  }

  template <typename T>
  void read(std::shared_ptr<const T>& item) {
    item = read<bool>() ? std::make_shared<const T>(read<T>()) : nullptr;
  }

  template <typename... Ts>
  void read(std::variant<Ts...>& choice) {
    const auto wanted = read<std::uint8_t>();
    if (wanted >= sizeof...(Ts)) fail_malformed();
    std::size_t index = 0;
    ((index++ == wanted ? read(choice.template emplace<Ts>()) : void()), ...);
  }

  /// A count of items that each take at least one of the bytes left.
  std::size_t read_count();
  std::string_view read_bytes(std::size_t size);
  void expect_end() const;

  [[noreturn]] static void fail_malformed();

 private:
  void descend();

  std::string_view rest_;
  int depth_ = 0;
};

template <typename T>
std::string serialise(const T& value) {
  WireWriter writer;
  writer.write(value);
  return writer.take();
}

template <typename T>
T deserialise(std::string_view bytes) {
  WireReader reader(bytes);
  T value = reader.read<T>();
  reader.expect_end();
  return value;
}

}  // namespace ogham

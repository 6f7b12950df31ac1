#pragma once

namespace ogham {

class FunctionRegistry;

void add_address_functions(FunctionRegistry& registry);
void add_arithmetic_functions(FunctionRegistry& registry);
void add_array_functions(FunctionRegistry& registry);
void add_cast_functions(FunctionRegistry& registry);
void add_comparison_functions(FunctionRegistry& registry);
void add_encoding_functions(FunctionRegistry& registry);
void add_format_functions(FunctionRegistry& registry);
void add_json_functions(FunctionRegistry& registry);
void add_lambda_functions(FunctionRegistry& registry);
void add_logic_functions(FunctionRegistry& registry);
void add_lookup_functions(FunctionRegistry& registry);
void add_math_functions(FunctionRegistry& registry);
void add_multi_value_functions(FunctionRegistry& registry);
void add_native_math_functions(FunctionRegistry& registry);
void add_pattern_functions(FunctionRegistry& registry);
void add_sort_key_functions(FunctionRegistry& registry);
void add_sketch_functions(FunctionRegistry& registry);
void add_string_functions(FunctionRegistry& registry);
void add_time_functions(FunctionRegistry& registry);

}  // namespace ogham

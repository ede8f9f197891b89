#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

// The subcommands, and their arguments as plain data. Each returns the exit status, or throws for bad input.
namespace qgraph::cli {

inline constexpr int success = 0;
inline constexpr int failure = 1;
inline constexpr int bad_usage = 2;

struct InfoArguments {
  std::string model;
  std::string target;  // Here and below, empty for the format's default.
  bool json = false;
  bool dot = false;
};

// For `convert`, and shared by all that write a model.
struct ConvertArguments {
  std::string in;
  std::string out;
  bool origins = false;  // WriteOptions::origins
};

struct TargetedArguments : ConvertArguments {
  std::string target;
};

struct OptimizeArguments : TargetedArguments {
  std::vector<std::string> passes;  // Empty for the default ones.
};

// Where samples come from, and how their values are scaled.
struct DataArguments {
  std::vector<std::string> data;
  std::vector<float> mean;
  std::vector<float> deviation;
  bool bgr = false;
};

// What `calibrate` and `quantize` share.
struct CalibrationArguments : DataArguments {
  std::vector<std::string> statistics;
  std::vector<std::string> signatures;
  bool keep_state = false;
  int threads = 0;  // All.
};

// How ranges are chosen.
struct MethodArguments {
  std::string name;  // Empty for the recipe's.
  std::optional<double> min_percentile;
  std::optional<double> max_percentile;
  std::optional<int> average_batch;
  std::optional<double> average_weight;
};

struct CalibrateArguments {
  std::string model;
  std::string out;
  std::string target;
  CalibrationArguments calibration;
  bool no_optimize = false;
};

// For `fake-quantize`, and shared with `quantize`.
struct SchemeArguments : TargetedArguments {
  std::string scheme;
  std::string granularity;  // Here and below, empty for the best that the target runs.
  std::string recipe = "accurate";
  std::string config;
};

// Ranges and scales that are set by hand.
struct TensorArguments {
  std::vector<std::tuple<std::string, float, float>> ranges;
  std::vector<std::tuple<std::string, float, int>> scales;
  std::vector<std::pair<std::string, std::string>> copies;
};

struct QuantizeArguments : SchemeArguments {
  CalibrationArguments calibration;
  MethodArguments method;
  bool no_data = false;
  std::string io = "quantized";
  std::string input_type;  // This and the next are empty for what `io` says.
  std::string output_type;
  TensorArguments tensors;
  bool strict = false;
  bool no_optimize = false;
  std::optional<double> min_sqnr;
  std::vector<std::string> goal_data;
  std::string save_config;           // Empty for a name beside OUT.
  std::vector<std::string> without;  // Methods of the accurate recipe.
};

struct WeightArguments : TargetedArguments {
  std::string type;
  std::string granularity;
  bool dynamic = false;
};

struct ScaleArguments : TargetedArguments {
  TensorArguments tensors;
};

struct RequantizeArguments : TargetedArguments {
  std::string to;
};

struct VerifyArguments {
  std::string model;
  std::string target;
  std::string scheme;  // Empty for any that the target runs.
  bool strict = false;
  bool json = false;
};

struct CompareArguments {
  std::string reference;
  std::string model;
  std::string target;
  DataArguments data;
  std::string labels;
  std::optional<std::size_t> labelled_output;
  std::string html;
  bool json = false;
  int top = 10;
  int threads = 0;  // All.
};

// What `run` and `bench` share.
struct ExecutionArguments {
  std::string model;
  std::string target;
  std::vector<std::string> inputs;
  std::optional<std::string> signature;
  std::string kernels = "best";
  int threads = 1;
  std::optional<std::int64_t> max_loop_iterations;
};

struct RunArguments : ExecutionArguments {
  std::string output_dir;
};

struct BenchArguments : ExecutionArguments {
  double seconds = 1;
  bool json = false;
  bool layers = false;
};

int info(const InfoArguments& arguments);
int convert(const ConvertArguments& arguments);
int optimize(const OptimizeArguments& arguments);
int calibrate(const CalibrateArguments& arguments);
int quantize(const QuantizeArguments& arguments);
int fake_quantize(const SchemeArguments& arguments);
int quantize_weights(const WeightArguments& arguments);
int set_scales(const ScaleArguments& arguments);
int requantize(const RequantizeArguments& arguments);
int verify(const VerifyArguments& arguments);
int compare(const CompareArguments& arguments);
int run(const RunArguments& arguments);
int bench(const BenchArguments& arguments);

// The values that options accept, from the library's traits.
std::vector<std::string> target_names();
std::vector<std::string> scheme_names();
std::vector<std::string> kernel_names();
// Why `name` is not that of a pass; empty if it is.
std::string check_pass_name(const std::string& name);

// All passes, for the help.
std::string list_passes();

}  // namespace qgraph::cli

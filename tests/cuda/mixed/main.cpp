// Does not include tenet, so that every one of its symbols comes from one of the two units.
#include <iostream>
#include <string>
#include <string_view>

namespace by_host {
std::string_view kernels();
float hand_over_ones();
std::string hand_over_cuda_tensor();
}  // namespace by_host

namespace by_nvcc {
std::string_view kernels();
float hand_over_ones();
std::string hand_over_cuda_tensor();
}  // namespace by_nvcc

int main() {
  std::string const from_host = by_host::hand_over_cuda_tensor(), from_nvcc = by_nvcc::hand_over_cuda_tensor();
  std::cout << "from the .cpp file: " << from_host << "\nfrom the .cu file: " << from_nvcc << '\n';
  auto const asks_for_nvcc = [](std::string const& text) { return text.find("needs nvcc") != std::string::npos; };
  bool const has_no_gpu = from_nvcc.find("no usable CUDA device") != std::string::npos;
  bool const passed = by_nvcc::kernels() == "cuda_plain" && by_host::kernels() != "cuda_plain" &&
                      by_host::hand_over_ones() == 134 && by_nvcc::hand_over_ones() == 134 &&
                      asks_for_nvcc(from_host) &&
                      (has_no_gpu || (from_nvcc.starts_with("-1, ") && asks_for_nvcc(from_nvcc)));
  return passed ? 0 : 1;
}

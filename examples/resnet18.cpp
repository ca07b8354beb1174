// Classifies an image with ResNet-18. The members have the names that timm and torchvision give them.
#include <iostream>
#include <tenet/modules.hpp>
#include <tenet/npy.hpp>
#include <tenet/safetensors.hpp>

using namespace tenet;

namespace {

using Images = Variable<Tensor<f32>>;
using Conv = nn::Conv2d<f32>;
using Norm = nn::BatchNorm<f32>;

struct Block {
  Conv conv1, conv2;
  Norm bn1, bn2;
  std::optional<std::pair<Conv, Norm>> downsample;
  TENET_MODULE(conv1, bn1, conv2, bn2, downsample)

  Block(int in, int out)
      : conv1{in, out, 3, {.stride = out / in, .padding = 1, .bias = false}},
        conv2{out, out, 3, {.padding = 1, .bias = false}},
        bn1{out},
        bn2{out} {
    if (in != out) downsample.emplace(Conv{in, out, 1, {.stride = 2, .bias = false}}, Norm{out});
  }

  Images operator()(Images const& x) const {
    return relu(bn2(conv2(relu(bn1(conv1(x))))) + (downsample ? downsample->second(downsample->first(x)) : x));
  }
};

struct ResNet18 {
  Conv conv1{3, 64, 7, {.stride = 2, .padding = 3, .bias = false}};
  Norm bn1{64};
  std::array<Block, 2> layer1{{{64, 64}, {64, 64}}}, layer2{{{64, 128}, {128, 128}}}, layer3{{{128, 256}, {256, 256}}},
      layer4{{{256, 512}, {512, 512}}};
  nn::Linear<f32> fc{512, 1000};
  TENET_MODULE(conv1, bn1, layer1, layer2, layer3, layer4, fc)

  Images operator()(Images x) const {
    x = max_pool2d(relu(bn1(conv1(x))), 3, {.stride = 2, .padding = 1});
    for (auto const* layer : {&layer1, &layer2, &layer3, &layer4})
      for (Block const& block : *layer) x = block(x);
    return fc(adaptive_avg_pool2d(x, 1).flatten(1));
  }
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3 && argc != 4)
    throw std::invalid_argument{
        "usage: resnet18 WEIGHTS.safetensors IMAGE.npy [LOGITS.npy]\n"
        "get the weights with: hf download timm/resnet18.a1_in1k model.safetensors --local-dir ."};
  Tensor<u8> const image = load_npy<u8>(argv[2]);
  if (image.dim() != 3 || image.size(2) != 3)
    throw std::invalid_argument{"the image must be RGB bytes of shape [height, width, 3], best 224 by 224"};
  ResNet18 network;
  load_state_dict(network, load_safetensors(argv[1]));
  set_training(network, false);

  NoGradGuard const off;
  Tensor<f32> const pixels = (image / 255 - tensor({0.485, 0.456, 0.406})) / tensor({0.229, 0.224, 0.225});
  Tensor<f32> const logits = network(pixels.permute({2, 0, 1})[newaxis]).detach()[0];
  if (argc == 4) save_npy(argv[3], logits);
  auto const [chances, classes] = topk(softmax(logits, 0), 5);
  for (int i = 0; i < 5; ++i) std::cout << "ImageNet class " << classes(i) << ": " << 100 * chances(i) << "%\n";
} catch (std::exception const& error) {
  std::cerr << "resnet18: " << error.what() << '\n';
  return 1;
}

# What the examples must print.

# Passes if the command's output matches the pattern.
function(tenet_example_test name pattern)
  add_test(NAME example.${name} ${tier} COMMAND ${ARGN})
  set_tests_properties(example.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${pattern}" LABELS example)
endfunction()

set(data ${CMAKE_CURRENT_SOURCE_DIR}/data)
set(sizes "cluster sizes 179 120 89 178 163 370 181 199 164 154\n")
tenet_example_test(kmeans.digits "inertia 4561\\.95\n${sizes}" example_kmeans)
# The file's cells are 16 times as large, and so the inertia 256 times.
tenet_example_test(kmeans.file "inertia 1\\.16786e\\+06\n${sizes}" example_kmeans ${data}/digits_images.npy 10)
tenet_example_test(kmeans.bad_count "K must be a whole number from 1 to 1797" example_kmeans ${data}/digits_images.npy 2.5)
tenet_example_test(kmeans.not_a_matrix "must hold a real matrix" example_kmeans ${data}/digits_labels.npy 2)
tenet_example_test(kmeans.not_npy "README.md': not a .npy file" example_kmeans ${data}/README.md 2)

tenet_example_test(train_digits "accuracy on 297 unseen digits: (9[0-9]|100)\\.[0-9]%" example_train_digits)
tenet_example_test(train_cnn "accuracy on 297 unseen digits: (9[5-9]|100)\\.[0-9]%.*the resumed run is the same"
  ${PROJECT_SOURCE_DIR}/tests/modules/resume $<TARGET_FILE:example_train_cnn>)
# The references are the closed forms: 100 erf(32 / 40)^2 for the heat, and the formulas for delta and vega.
tenet_example_test(heat "centre 55\\.0[0-9]* degrees" example_heat)
tenet_example_test(black_scholes "price 10\\.4506, delta 0\\.636831, vega 37\\.524\n" example_black_scholes)
tenet_example_test(tracking "mean error: 1[0-9.]+ m as read, [3-6]\\.[0-9]+ m as filtered" example_tracking)
tenet_example_test(curve_fit "fitted tensor\\(\\[(1\\.99|2\\.00).., 0\\.(29|30).., (2\\.99|3\\.00).., 0\\.(49|50)" example_curve_fit)
tenet_example_test(trace_nan "^mul made a NaN[^m]*entropy: " example_trace_nan)
tenet_example_test(pagerank "top pages: +tensor\\(\\[ 0,  1,  2, .*total rank: 1\n" example_pagerank)

if(has_science)
  tenet_example_test(pca "0000.*14\\.9% runs across and 13\\.6% up" example_pca)
  tenet_example_test(spectrogram "1000 Hz \\|[^\n]*[*]%%%[*].*steadiest tone is at 1000 Hz" example_spectrogram)
endif()

tenet_example_test(attention "named dims: +tensor\\(\\[30, 10, 40, 20\\].*missed: +tensor\\(\\[10, 30, 20, 40\\]" example_attention)
add_library(attention_mistake OBJECT EXCLUDE_FROM_ALL attention.cpp)
target_link_libraries(attention_mistake PRIVATE tenet::tenet)
target_compile_definitions(attention_mistake PRIVATE FORGET_TRANSPOSE)
set_target_properties(attention_mistake PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
tenet_example_test(attention.mistake "tenet: dims with different names do not align"
  ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target attention_mistake)
set_tests_properties(example.attention.mistake PROPERTIES RUN_SERIAL ON)

# These take long to build.
foreach(name gpt2 inspect inversion kmeans_table llama oscillator poisson resnet18)
  if(TARGET example_${name})
    set_target_properties(example_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
    add_dependencies(thorough example_${name})
  endif()
endforeach()
set(tier CONFIGURATIONS Thorough)
tenet_example_test(inspect.npy "uint8 +\\[1797, 64\\] +0 +4\\.88416 +16\n" example_inspect ${data}/digits_images.npy)
tenet_example_test(inspect.unknown "must end in .npy, .npz, .safetensors" example_inspect ${data}/README.md)
set(written ${PROJECT_SOURCE_DIR}/tests/io/written)
tenet_example_test(inspect.pt "\nviews\\.1 +float32 +\\[6, 4\\] +0 +11\\.5 +23\n.*skipped other\\.text" example_inspect ${written}/zipped.pt)
tenet_example_test(inspect.gguf "\nQ6_K +float32 +\\[1, 256\\] .*skipped IQ2_XXS" example_inspect ${written}/blocks.gguf)
set(table ${CMAKE_CURRENT_BINARY_DIR}/trees.csv)
file(WRITE ${table} "Trees;;\nname;height;count\noak;1,5;3\nelm;2,5;3\nfir;20;9\n")
tenet_example_test(inspect.csv "\nheight +float64 +\\[3\\] +1\\.5 +8 +20\n.*skipped name" example_inspect ${table})
tenet_example_test(kmeans.table "left out \"name\".*3 points of 2 features.*inertia 0\\.5\n" example_kmeans_table ${table} 2)

set(tiny ${PROJECT_SOURCE_DIR}/tests/text_models/tiny_gpt2)
tenet_example_test(inspect.safetensors "\nids +int64 +\\[12\\] .*\nlogits +float32 " example_inspect ${tiny}/logits.safetensors)
tenet_example_test(gpt2.limit "limit of 32 tokens\nprompt: 3 tokens .*\ndecoding: 28 tokens .* tokens/s" example_gpt2 ${tiny} "They'll say")
tenet_example_test(gpt2.no_model "hf download" example_gpt2 ${data}/absent "They'll say")

tenet_example_test(oscillator "largest error: 0\\.00" example_oscillator)
tenet_example_test(inversion "mean error: 0\\.0[0-2]" example_inversion 1024)
tenet_example_test(inversion.bad_count "STEPS must be a whole number" example_inversion 2000.5)
tenet_example_test(resnet18.no_image "must be RGB bytes" example_resnet18 absent.safetensors ${data}/digits_images.npy)
set(tiny ${PROJECT_SOURCE_DIR}/tests/text_models/tiny_llama)
tenet_example_test(llama.sampled "prompt: 4 tokens .*\ndecoding: 4 tokens" example_llama ${tiny} "They'll say" --weights q4_0 --temperature 0.7 --seed 1 --tokens 5)
tenet_example_test(llama.perplexity "perplexity 914\\.[01][0-9]* over 3 tokens" example_llama ${tiny} "They'll say" --perplexity)
tenet_example_test(llama.bad_weights "--weights must be f32, f16, bf16, q8_0 or q4_0" example_llama ${tiny} "They'll say" --weights q3)
if(TARGET example_poisson)
  tenet_example_test(poisson "mean error: 0\\.0[0-2]" example_poisson)
endif()

// A Kalman step and some geometry, on Fixed alone or in Eigen.
#include <iostream>
#ifdef IN_EIGEN
#include <Eigen/Core>
#include <Eigen/Geometry>
#include <Eigen/LU>

template <int Rows, int Columns = 1> using Matrix = Eigen::Matrix<double, Rows, Columns>;

int main(int count, char** /*arguments*/) {
  Matrix<4, 4> const f = Matrix<4, 4>::Identity() * count;
  Matrix<2, 4> const h = Matrix<2, 4>::Identity();
  Matrix<4, 4> p = f * f * f.transpose() + f;
  Matrix<4, 2> const gain = (h * p * h.transpose() + Matrix<2, 2>::Identity()).partialPivLu().solve(h * p).transpose();
  Matrix<4> const x = gain * Matrix<2>{1, 2};
  p -= gain * h * p;
  std::cout << x << p.inverse() << x.head<3>().cross(Matrix<3>{0, 0, 1}).normalized() << '\n';
}
#else
#include <tenet/fixed.hpp>

using namespace tenet;

int main(int count, char** /*arguments*/) {  // NOLINT(bugprone-exception-escape)
  auto const f = Fixed<f64, 4, 4>::eye() * count;
  auto const h = Fixed<f64, 2, 4>::eye();
  auto p = matmul(matmul(f, f), f.t()) + f;
  auto const gain = linalg::solve(matmul(matmul(h, p), h.t()) + Fixed<f64, 2, 2>::eye(), matmul(h, p)).t();
  auto const x = matmul(gain, Fixed<f64, 2>{1, 2});
  p -= matmul(matmul(gain, h), p);
  auto const normal = linalg::cross(narrow<0, 0, 3>(x), Fixed<f64, 3>{0, 0, 1});
  std::cout << x << linalg::inv(p) << normal / vector_norm(normal) << '\n';
}
#endif

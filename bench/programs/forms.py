"""The programs in NumPy, each statement for statement as its port. Numba and JAX compile these same functions."""

import math
from typing import Any

import numpy as np

# Each peer brings its own type of array.
Array = Any


def gemm(a: float, b: float, C: Array, A: Array, B: Array) -> Array:
    C[:] = (a * A) @ B + b * C
    return C


def k2mm(a: float, b: float, A: Array, B: Array, C: Array, D: Array) -> Array:
    D[:] = (a * A) @ B @ C + b * D
    return D


def atax(A: Array, x: Array) -> Array:
    return A @ x @ A


def mvt(A: Array, x: Array, y: Array, p: Array, q: Array) -> tuple[Array, Array]:
    x += A @ p
    y += q @ A
    return x, y


def gemver(
    a: float, b: float, A: Array, p: Array, q: Array, r: Array, s: Array, w: Array, x: Array, y: Array, z: Array
) -> Array:
    A += np.outer(p, q) + np.outer(r, s)
    x += (b * y) @ A + z
    w += (a * A) @ x
    return w


def doitgen(A: Array, C: Array) -> Array:
    A[:] = (A[:, :, None] @ C).reshape(A.shape)
    return A


def cholesky2(A: Array) -> Array:
    A[:] = np.linalg.cholesky(A) + np.triu(A, 1)
    return A


def covariance(X: Array) -> Array:
    n, m = X.shape
    X -= X.mean(0)
    C = np.zeros((m, m))
    for i in range(m):
        C[i:, i] = C[i, i:] = X[:, i] @ X[:, i:] / (n - 1)
    return C


def covariance2(X: Array) -> Array:
    return np.cov(X.T)


def symm(a: float, b: float, C: Array, A: Array, B: Array) -> Array:
    m, n = C.shape
    lower = np.empty(n)
    C *= b
    for i in range(m):
        for j in range(n):
            C[:i, j] += a * B[i, j] * A[i, :i]
            lower[j] = B[:i, j] @ A[i, :i]
        C[i] += a * B[i] * A[i, i] + a * lower
    return C


def syrk(a: float, b: float, C: Array, A: Array) -> Array:
    for i in range(len(A)):
        C[i, : i + 1] *= b
        for k in range(A.shape[1]):
            C[i, : i + 1] += a * A[i, k] * A[: i + 1, k]
    return C


def lu(A: Array) -> Array:
    n = len(A)
    for i in range(n):
        for j in range(i):
            A[i, j] = (A[i, j] - A[i, :j] @ A[:j, j]) / A[j, j]
        for j in range(i, n):
            A[i, j] -= A[i, :i] @ A[:i, j]
    return A


def ludcmp(A: Array, b: Array) -> Array:
    lu(A)
    x, y = np.zeros_like(b), np.zeros_like(b)
    for i in range(len(b)):
        y[i] = b[i] - A[i, :i] @ y[:i]
    for i in range(len(b) - 1, -1, -1):
        x[i] = (y[i] - A[i, i + 1 :] @ x[i + 1 :]) / A[i, i]
    return x


def gramschmidt(A: Array) -> tuple[Array, Array]:
    n = A.shape[1]
    Q, R = np.zeros_like(A), np.zeros((n, n))
    for k in range(n):
        R[k, k] = np.sqrt(A[:, k] @ A[:, k])
        Q[:, k] = A[:, k] / R[k, k]
        for j in range(k + 1, n):
            R[k, j] = Q[:, k] @ A[:, j]
            A[:, j] -= Q[:, k] * R[k, j]
    return Q, R


def floyd_warshall(D: Array) -> Array:
    for k in range(len(D)):
        D[:] = np.minimum(D, D[:, k, None] + D[k])
    return D


def spmv(starts: Array, columns: Array, values: Array, x: Array) -> Array:
    y = np.empty(len(starts) - 1)
    for i in range(len(y)):
        row = slice(starts[i], starts[i + 1])
        y[i] = values[row] @ x[columns[row]]
    return y


def seidel_2d(steps: int, A: Array) -> Array:
    n = len(A)
    for t in range(steps):
        for i in range(1, n - 1):
            A[i, 1:-1] += (
                A[i - 1, :-2] + A[i - 1, 1:-1] + A[i - 1, 2:] + A[i, 2:] + A[i + 1, :-2] + A[i + 1, 1:-1] + A[i + 1, 2:]
            )
            for j in range(1, n - 1):
                A[i, j] = (A[i, j] + A[i, j - 1]) / 9
    return A


def scattering(near: Array, H: Array, G: Array, D: Array) -> Array:
    out = np.zeros_like(G)
    for k in range(len(G)):
        for e in range(G.shape[1]):
            for q in range(len(D)):
                for w in range(min(e + 1, D.shape[1])):
                    for a in range(len(near)):
                        for b in range(near.shape[1]):
                            for i in range(D.shape[4]):
                                for j in range(D.shape[5]):
                                    out[k, e, a] += (
                                        G[k, e - w, near[a, b]] @ H[a, b, i] @ (H[a, b, j] * D[q, w, a, b, i, j])
                                    )
    return out


def smooth_plane(to: Array, A: Array) -> None:
    to[1:-1, 1:-1] = 0.2 * (A[:-2, 1:-1] + A[1:-1, :-2] + A[1:-1, 1:-1] + A[1:-1, 2:] + A[2:, 1:-1])


def jacobi_2d(steps: int, A: Array, B: Array) -> Array:
    for t in range(steps):
        smooth_plane(B, A)
        smooth_plane(A, B)
    return A


def fdtd_2d(X: Array, Y: Array, H: Array, source: Array) -> tuple[Array, Array, Array]:
    for t in range(len(source)):
        Y[0] = source[t]
        Y[1:] -= 0.5 * (H[1:] - H[:-1])
        X[:, 1:] -= 0.5 * (H[:, 1:] - H[:, :-1])
        H[:-1, :-1] -= 0.7 * (X[:-1, 1:] - X[:-1, :-1] + Y[1:, :-1] - Y[:-1, :-1])
    return X, Y, H


def implicit_sweep(to: Array, A: Array, p: Array, q: Array, own: float, other: float) -> None:
    n = len(A)
    to[1:-1, 0] = 1
    to[1:-1, -1] = 1
    p[1:-1, 0] = 0
    q[1:-1, 0] = 1
    for j in range(1, n - 1):
        p[1:-1, j] = own / (1 + 2 * own - own * p[1:-1, j - 1])
        q[1:-1, j] = (other * A[:-2, j] + (1 - 2 * other) * A[1:-1, j] + other * A[2:, j] + own * q[1:-1, j - 1]) / (
            1 + 2 * own - own * p[1:-1, j - 1]
        )
    for j in range(n - 2, 0, -1):
        to[1:-1, j] = p[1:-1, j] * to[1:-1, j + 1] + q[1:-1, j]


def adi(steps: int, u: Array) -> Array:
    v, p, q = np.zeros_like(u), np.zeros_like(u), np.zeros_like(u)
    rate = u.size / steps
    for t in range(steps):
        implicit_sweep(v.T, u.T, p, q, rate, rate / 2)
        implicit_sweep(u, v, p, q, rate / 2, rate)
    return u


def hdiff(u: Array, out: Array, rate: Array) -> Array:
    lap = 4 * u[1:-1, 1:-1] - (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])
    dx = lap[1:, 1:-1] - lap[:-1, 1:-1]
    fx = np.where(dx * (u[2:-1, 2:-2] - u[1:-2, 2:-2]) > 0, 0, dx)
    dy = lap[1:-1, 1:] - lap[1:-1, :-1]
    fy = np.where(dy * (u[2:-2, 2:-1] - u[2:-2, 1:-2]) > 0, 0, dy)
    out[:] = u[2:-2, 2:-2] - rate * (fx[1:] - fx[:-1] + fy[:, 1:] - fy[:, :-1])
    return out


def source(b: Array, u: Array, v: Array, w: slice, c: slice, e: slice, h: float, dt: float) -> None:
    ux = (u[1:-1, e] - u[1:-1, w]) / (2 * h)
    vy = (v[2:, c] - v[:-2, c]) / (2 * h)
    b[1:-1, c] = (
        (ux + vy) / dt - ux**2 - vy**2 - 2 * (u[2:, c] - u[:-2, c]) / (2 * h) * (v[1:-1, e] - v[1:-1, w]) / (2 * h)
    )


def relax(p: Array, old: Array, b: Array, w: slice, c: slice, e: slice, h: float) -> None:
    p[1:-1, c] = ((old[1:-1, e] + old[1:-1, w]) * (h * h) + (old[2:, c] + old[:-2, c]) * (h * h)) / (
        4 * h * h
    ) - h * h / 4 * b[1:-1, c]


def carried(f: Array, u: Array, v: Array, w: slice, c: slice, e: slice, h: float, dt: float, nu: float) -> Array:
    mid = f[1:-1, c]
    return (
        mid
        - u[1:-1, c] * dt / h * (mid - f[1:-1, w])
        - v[1:-1, c] * dt / h * (mid - f[:-2, c])
        + nu * (dt / (h * h) * (f[1:-1, e] - 2 * mid + f[1:-1, w]) + dt / (h * h) * (f[2:, c] - 2 * mid + f[:-2, c]))
    )


def advance(
    u: Array,
    v: Array,
    u0: Array,
    v0: Array,
    p: Array,
    w: slice,
    c: slice,
    e: slice,
    h: float,
    dt: float,
    nu: float,
    force: float,
) -> None:
    u[1:-1, c] = carried(u0, u0, v0, w, c, e, h, dt, nu) - dt / (2 * h) * (p[1:-1, e] - p[1:-1, w]) + force * dt
    v[1:-1, c] = carried(v0, u0, v0, w, c, e, h, dt, nu) - dt / (2 * h) * (p[2:, c] - p[:-2, c])


def cavity_flow(
    steps: int, u: Array, v: Array, p: Array, sweeps: int, h: float, dt: float, nu: float
) -> tuple[Array, Array, Array]:
    w, c, e = slice(0, -2), slice(1, -1), slice(2, None)
    b = np.zeros_like(p)
    for t in range(steps):
        source(b, u, v, w, c, e, h, dt)
        for s in range(sweeps):
            relax(p, p.copy(), b, w, c, e, h)
            p[:, -1] = p[:, -2]
            p[0] = p[1]
            p[:, 0] = p[:, 1]
            p[-1] = 0
        advance(u, v, u.copy(), v.copy(), p, w, c, e, h, dt, nu, 0)
        for f in u, v:
            f[0] = 0
            f[-1] = 0
            f[:, 0] = 0
            f[:, -1] = 0
        u[-1] = 1
    return u, v, p


def azimint_hist(signal: Array, radius: Array, rings: int) -> Array:
    return np.histogram(radius, rings, weights=signal)[0] / np.histogram(radius, rings)[0]


def arc_distance(a: Array, b: Array, c: Array, d: Array) -> Array:
    h = np.sin((c - a) / 2) ** 2 + np.cos(a) * np.cos(c) * np.sin((d - b) / 2) ** 2
    return 2 * np.arctan2(np.sqrt(h), np.sqrt(1 - h))


def mandelbrot1(xs: Array, ys: Array, limit: int) -> tuple[Array, Array]:
    c = xs + ys[:, None] * 1j
    z = np.zeros_like(c)
    age = np.zeros(c.shape, np.int64)
    for n in range(limit):
        live = np.abs(z) < 2
        age[live] = n
        z[live] = z[live] ** 2 + c[live]
    age[age == limit - 1] = 0
    return z, age


def gaps(r: Array) -> tuple[Array, Array, Array]:
    x, y, z = r[:, :1], r[:, 1:2], r[:, 2:3]
    return x.T - x, y.T - y, z.T - z


def pull(r: Array, m: Array, G: float, soft: float) -> Array:
    x, y, z = gaps(r)
    w = x**2 + y**2 + z**2 + soft * soft
    w[w > 0] = w[w > 0] ** -1.5
    return np.hstack((G * (x * w) @ m, G * (y * w) @ m, G * (z * w) @ m))


def energies(r: Array, v: Array, m: Array, G: float) -> tuple[float, float]:
    x, y, z = gaps(r)
    w = np.sqrt(x**2 + y**2 + z**2)
    w[w > 0] = 1 / w[w > 0]
    return 0.5 * np.sum(m * v**2), G * np.sum(np.triu(-(m * m.T) * w, 1))


def nbody(steps: int, m: Array, r: Array, v: Array, dt: float, G: float, soft: float) -> tuple[Array, Array]:
    v -= (m * v).mean(0) / m.mean()
    a, kinetic, potential = pull(r, m, G, soft), np.empty(steps + 1), np.empty(steps + 1)
    kinetic[0], potential[0] = energies(r, v, m, G)
    for t in range(1, steps + 1):
        v += a * dt / 2
        r += v * dt
        a = pull(r, m, G, soft)
        v += a * dt / 2
        kinetic[t], potential[t] = energies(r, v, m, G)
    return kinetic, potential


def softmax(x: Array) -> Array:
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def mlp(x: Array, A: Array, a: Array, B: Array, b: Array, C: Array, c: Array) -> Array:
    x = np.maximum(x @ A + a, 0)
    x = np.maximum(x @ B + b, 0)
    return softmax(x @ C + c)


def slide(x: Array, w: Array) -> Array:
    k = len(w)
    y = np.empty((len(x), x.shape[1] - k + 1, x.shape[2] - k + 1, w.shape[3]), np.float32)
    for i in range(y.shape[1]):
        for j in range(y.shape[2]):
            y[:, i, j] = np.sum(x[:, i : i + k, j : j + k, :, None] * w, (1, 2, 3))
    return y


def conv2d(x: Array, w: Array, bias: Array) -> Array:
    return slide(x, w) + bias


def sobel(image: Array, threshold: float) -> Array:
    x = image.astype(np.float32)
    across = x[:-2, 2:] + 2 * x[1:-1, 2:] + x[2:, 2:] - x[:-2, :-2] - 2 * x[1:-1, :-2] - x[2:, :-2]
    down = x[2:, :-2] + 2 * x[2:, 1:-1] + x[2:, 2:] - x[:-2, :-2] - 2 * x[:-2, 1:-1] - x[:-2, 2:]
    return (np.sqrt(across**2 + down**2) > threshold).astype(np.uint8)


def box_blur(image: Array, k: int) -> Array:
    table = np.zeros((image.shape[0] + 1, image.shape[1] + 1))
    table[1:, 1:] = image.astype(np.float64).cumsum(0).cumsum(1)
    near, far = slice(0, -k), slice(k, None)
    return (table[far, far] - table[near, far] - table[far, near] + table[near, near]) / (k * k)


def equalise(image: Array) -> Array:
    levels = image.ravel().astype(np.int64)
    below = np.bincount(levels, minlength=256).cumsum()
    lookup = (below * 255 // levels.size).astype(np.uint8)
    return lookup[levels].reshape(image.shape)


def life(steps: int, cells: Array) -> Array:
    for t in range(steps):
        band = cells + np.roll(cells, 1, 0) + np.roll(cells, -1, 0)
        around = band + np.roll(band, 1, 1) + np.roll(band, -1, 1) - cells
        cells[:] = (around == 3) | ((cells == 1) & (around == 2))
    return cells


def fir(x: Array, taps: Array) -> Array:
    n = len(x) - len(taps) + 1
    y = np.zeros(n)
    for k in range(len(taps)):
        y += taps[k] * x[k : k + n]
    return y


def lms(x: Array, wanted: Array, order: int, rate: float) -> Array:
    w = np.zeros(order)
    for t in range(order, len(x)):
        recent = x[t - order : t]
        error = wanted[t] - w @ recent
        w += rate * error * recent
    return w


def welch(x: Array, length: int) -> Array:
    window = np.sin(np.arange(length) * (math.pi / length)) ** 2
    starts = np.arange(0, len(x) - length + 1, length // 2)
    frames = x[starts[:, None] + np.arange(length)]
    frames -= frames.mean(1, keepdims=True)
    return (np.abs(np.fft.rfft(frames * window)) ** 2).mean(0)


def kmeans(steps: int, x: Array, centres: Array) -> Array:
    k = len(centres)
    for t in range(steps):
        nearest = ((x[:, None] - centres) ** 2).sum(2).argmin(1)
        members = (nearest == np.arange(k)[:, None]).astype(np.float64)
        centres[:] = members @ x / members.sum(1)[:, None]
    return centres


def bootstrap(x: Array, y: Array, draws: Array) -> Array:
    a, b = x[draws], y[draws]
    a -= a.mean(1, keepdims=True)
    b -= b.mean(1, keepdims=True)
    return np.sort((a * b).sum(1) / np.sqrt((a**2).sum(1) * (b**2).sum(1)))


def logistic(steps: int, x: Array, y: Array, w: Array, rate: float) -> Array:
    for t in range(steps):
        p = 1 / (1 + np.exp(-(x @ w)))
        w -= rate * ((p - y) @ x) / len(y)
    return w


def viterbi(moves: Array, emissions: Array, seen: Array) -> Array:
    n = len(seen)
    score = emissions[seen[0]].copy()
    came_from, path = np.zeros((n, len(moves)), np.int64), np.zeros(n, np.int64)
    for t in range(1, n):
        options = score + moves
        came_from[t] = options.argmax(1)
        score = options.max(1) + emissions[seen[t]]
    path[-1] = score.argmax()
    for t in range(n - 1, 0, -1):
        path[t - 1] = came_from[t, path[t]]
    return path


def pagerank(steps: int, start: Array, to: Array, rank: Array, damping: float) -> Array:
    n = len(rank)
    degree = np.maximum(np.bincount(start, minlength=n), 1)
    for t in range(steps):
        rank[:] = damping * np.bincount(to, (rank / degree)[start], minlength=n) + (1 - damping) * rank.mean()
    return rank


def breadth_first(start: Array, to: Array, n: int) -> Array:
    depth = np.full(n, -1)
    depth[0] = 0
    level = 0
    while True:
        reached = to[depth[start] == level]
        reached = reached[depth[reached] < 0]
        if len(reached) == 0:
            return depth
        level += 1
        depth[reached] = level

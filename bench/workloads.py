"""workloads.py clblast|opencv|pyopencl cpu|gpu: times a library's operations.

Prints "name seconds" lines. Each result is checked against NumPy or OpenCV's own code for the CPU.
"""

import ctypes
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import cv2
import numpy as np
import pyopencl as cl
import pyopencl.array
from pyopencl.algorithm import RadixSort
from pyopencl.scan import InclusiveScanKernel

# A name, a step that ends when its work has, and a test of the step's result.
Operation = tuple[str, Callable[[], Any], Callable[[Any], bool]]

random = np.random.default_rng(1)
contexts: list[Any] = []  # Intel's runtime frees a context that only a queue still uses.


def open_queue(device: str) -> Any:
    wanted = cl.device_type.GPU if device == "gpu" else cl.device_type.CPU
    contexts.append(cl.Context(cl.get_platforms()[0].get_devices(wanted)[:1]))
    return cl.CommandQueue(contexts[-1])


def clblast(device: str) -> Iterator[Operation]:
    queue, n = open_queue(device), 1024
    a, b = random.random((2, n, n), np.float32)
    on_device = [cl.array.to_device(queue, matrix) for matrix in (a, b, np.zeros_like(a))]
    sgemm = ctypes.CDLL("libclblast.so.1").CLBlastSgemm
    size, zero = ctypes.c_size_t(n), ctypes.c_size_t(0)
    left, right, product = ((ctypes.c_void_p(matrix.data.int_ptr), zero, size) for matrix in on_device)
    row_major, as_it_is = 101, 111

    def multiply() -> int:
        shape = (row_major, as_it_is, as_it_is, size, size, size)
        handle = ctypes.byref(ctypes.c_void_p(queue.int_ptr))
        status: int = sgemm(*shape, ctypes.c_float(1), *left, *right, ctypes.c_float(0), *product, handle, None)
        queue.finish()
        return status

    yield "sgemm_1024", multiply, lambda status: status == 0 and np.allclose(on_device[2].get(), a @ b, rtol=1e-4)


def pyopencl_algorithms(device: str) -> Iterator[Operation]:
    queue = open_queue(device)
    values = random.integers(0, 200, 1 << 22, np.int32)
    keys = random.integers(0, 1 << 16, 1 << 18, np.int32)
    values_there, keys_there = cl.array.to_device(queue, values), cl.array.to_device(queue, keys)
    sums = cl.array.empty_like(values_there)
    scan = InclusiveScanKernel(queue.context, np.int32, "a + b", "0")
    sort = RadixSort(queue.context, "int *keys", key_expr="keys[i]", sort_arg_names=["keys"])

    def finished(result: Any) -> Any:
        queue.finish()
        return result

    yield "reduction_4M", lambda: cl.array.sum(values_there).get(), lambda total: total == values.sum()
    yield "scan_4M", lambda: finished(scan(values_there, sums)), lambda _: np.array_equal(sums.get(), values.cumsum())
    yield (
        "sort_256K",
        lambda: finished(sort(keys_there, key_bits=16)),
        lambda result: np.array_equal(result[0][0].get(), np.sort(keys)),
    )


def opencv(device: str) -> Iterator[Operation]:
    os.environ["OPENCV_OPENCL_DEVICE"] = f":{device.upper()}:"
    if not cv2.ocl.useOpenCL():
        sys.exit("OpenCV does not use the device")
    colour = cv2.resize(random.integers(0, 256, (135, 240, 3), np.uint8), (1920, 1080), interpolation=cv2.INTER_CUBIC)
    grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
    turn = cv2.getRotationMatrix2D((960, 540), 10, 1)
    steps: dict[str, tuple[Any, Callable[[Any], Any]]] = {
        "cvtColor": (colour, lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)),
        "resize": (colour, lambda image: cv2.resize(image, (1280, 720))),
        "GaussianBlur": (colour, lambda image: cv2.GaussianBlur(image, (7, 7), 1.5)),
        "Sobel": (grey, lambda image: cv2.Sobel(image, cv2.CV_16S, 1, 0)),
        "medianBlur": (grey, lambda image: cv2.medianBlur(image, 3)),
        "erode": (grey, lambda image: cv2.erode(image, np.ones((5, 5), np.uint8))),
        "warpAffine": (grey, lambda image: cv2.warpAffine(image, turn, (1920, 1080))),
        "equalizeHist": (grey, cv2.equalizeHist),
        "addWeighted": (colour, lambda image: cv2.addWeighted(image, 0.6, image, 0.3, 7)),
        "Canny": (grey, lambda image: cv2.Canny(image, 60, 160)),
    }

    def operation(name: str, image: Any, step: Callable[[Any], Any]) -> Operation:
        there = cv2.UMat(image)

        def run() -> Any:
            result = step(there)
            cv2.ocl.finish()
            return result

        # OpenCV's two paths round differently.
        return name, run, lambda result: np.mean(abs(result.get().astype(int) - step(image)) > 2) < 0.005

    return (operation(name, image, step) for name, (image, step) in steps.items())


def samples(step: Callable[[], Any], seconds: float) -> list[float]:
    found: list[float] = []
    while len(found) < 2 or sum(found) < seconds:
        start = time.perf_counter()
        step()
        found.append(time.perf_counter() - start)
    return found


def main(library: str, device: str) -> None:
    operations = {"clblast": clblast, "opencv": opencv, "pyopencl": pyopencl_algorithms}[library](device)
    for name, step, is_right in operations:
        step()
        samples(step, 0.5)
        print(f"{library}_{name}", statistics.median(samples(step, 0.15)))
        if not is_right(step()):
            sys.exit(f"{name} gave a wrong result")
    print("error 0")


if __name__ == "__main__":
    main(*sys.argv[1:])

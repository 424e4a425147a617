"""Draws the field of a plane mesh of triangles. Usage: picture.py FIELD.vtu PICTURE.png"""

import sys

import matplotlib.pyplot as plt
import meshio
import numpy as np

field_file, picture_file = sys.argv[1:]
mesh = meshio.read(field_file)
x, y, _ = 1000 * mesh.points.T
corners = np.concatenate([block.data[:, :3] for block in mesh.cells])

figure, axes = plt.subplots(figsize=(7, 3.6), layout="constrained")
bands = axes.tricontourf(x, y, corners, mesh.point_data["value"], levels=16, cmap="plasma")
axes.set(aspect="equal", xlabel="x (mm)", ylabel="y (mm)")
figure.colorbar(bands, label="temperature (°C)")
figure.savefig(picture_file, dpi=90)

"""The largest inputs accepted. Anything beyond them is refused before memory is set aside for it."""

MAX_SIDE = 16_384  # pixels, of a frame or of a picture that is read
MAX_OBJECTS = 10_000
MAX_LIGHTS = 256
MAX_SAMPLES = 1024
MAX_BOUNCES = 30
MAX_FRAMES = 100_000
MIN_FPS, MAX_FPS = 0.01, 1000
MAX_SCENE_BYTES = 4 << 20
MAX_PICTURE_PIXELS = 8192 * 4096  # of one picture, and of all a scene's textures together

# Within these, no distance between two parts of a `raytrace` scene comes near the end of Q16.16.
MAX_COORDINATE = 2000
MIN_LENGTH = 0.001
MAX_LIGHT = 32_767

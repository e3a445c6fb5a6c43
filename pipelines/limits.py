"""The largest inputs accepted. Anything beyond them is refused before memory is set aside for it."""

MAX_SIDE = 16_384  # pixels, of a frame or of a picture that is read
MAX_OBJECTS = 10_000
MAX_SHAPES = 100_000  # of a scene, once its groups, instances and repeats are expanded
MAX_OPERANDS = 4096  # the shapes of one boolean
MAX_NESTING = 32  # of groups, booleans and instances; and of includes
MAX_LIGHTS = 256
MAX_SAMPLES = 1024
MAX_BOUNCES = 30
MAX_MEDIA = 8  # the glass solids that a ray can know itself to be in
MAX_CLEAR_FACES = 1 << 20  # that a ray passes unbent at no cost in bounces, which is more than any scene lines up
MAX_FRAMES = 100_000
MAX_DIRECTIONS = 360  # of a sprite
MIN_FPS, MAX_FPS = 0.01, 1000
MAX_STOPS = 16  # of exposure, either way
MAX_CONTRAST = 16
MIN_GAMMA, MAX_GAMMA = 0.1, 10
MAX_OUTLINE_WIDTH = 32
MAX_SCENE_BYTES = 4 << 20
MAX_INCLUDED_FILES, MAX_INCLUDED_BYTES = 256, 16 << 20  # of one scene
MAX_SCENE_VALUES = 4_000_000  # in a scene that is built in Python
MAX_PICTURE_PIXELS = 8192 * 4096  # of one picture; a scene's textures are shrunk to this many in all
MAX_CONVERTED_PIXELS = 1 << 27  # of a picture to convert or a model's texture, whose samples are held whole
MAX_MESH_BYTES = 512 << 20  # of one mesh's files
MAX_TRIANGLES = 4_000_000  # of one mesh, and of all a scene's together
MAX_CONCAVE_CORNERS = 4096  # of one face
MAX_MESH_NODES = 100_000  # of a glTF file, and also its instances, scenes, skins, buffers and clips
MAX_GLTF_ITEMS = 500_000  # in each of its other kinds of list
MAX_GLTF_VALUES = 1 << 24  # in its JSON
MAX_MESH_NUMBERS = 1 << 28  # that a glTF file's accessors give, counting each use
MAX_INSTANCES = 200_000  # of all a scene's meshes
MAX_HACK_PROGRAM_BYTES = 16 << 20

MAX_CAPTIONS = 1000
MAX_CAPTION_LENGTH = 10_000  # characters
MAX_CAPTION_SCALE = 1024
MAX_CAPTION_PLACE = 1_000_000  # pixels from the frame's corner, since a long text may scroll past
MAX_FONT_BYTES = 64 << 20
MAX_FONT_SIZE = 1024  # pixels to the em
MAX_FONT_PIXELS = 1 << 27  # of the glyphs that a scene uses from one file
MAX_GLYPH_SIDE = 4096
MAX_GLYPH_PARTS = 20_000  # points and components

MAX_SHADER_OPERATIONS = 100_000
MAX_SHADER_PASSES = 1 << 16  # of one loop, whatever its own limit
MAX_SHADER_SECONDS = 15.0  # to load or to trace, in processor time, so that a busy machine or a debugger does not count

# Within these, no distance between two parts of a `raytrace` scene comes near the end of Q16.16.
MAX_COORDINATE = 2000
MIN_LENGTH = 0.001
MAX_SCALE = 1_000_000  # that groups and instances come to together, up or down
MIN_TRIANGLE = 2**-11  # a mesh's typical triangle: 32 steps
MAX_LIGHT = 32_767

# Of a `raycast` scene.
MAX_MAP_SIDE = 512
MAX_WALLS = 256
MAX_SPRITES = 1000
MAX_PLACE = 1024  # keeps every distance far inside Q16.16

MAX_PATHS = 32_768  # for each pixel of a `pathtrace` scene

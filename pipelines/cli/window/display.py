"""The window itself, on pygame: it passes input to a viewer, and shows what that says."""

import os
import sys

from pipelines.cli.escaping import escaped
from pipelines.cli.window.players import Picture
from pipelines.cli.window.viewer import Viewer
from pipelines.errors import PipelineError
from pipelines.state import key_code

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_VIDEO_X11_WMCLASS", "vecfix")
try:
    import pygame
except ImportError as error:
    raise PipelineError("vecfix view needs the extra `window`: pip install 'vecfix[window]'") from error

_NO_DISPLAY = "no display to open a window on; set DISPLAY, as `ssh -X` does, or use `vecfix preview` in the terminal"
_FIRST_SIZE = 512, 256  # until the file is loaded
_MARGIN, _FONT_PIXELS = 8, 22
_BORDER, _PAPER, _INK = (32, 32, 32), (48, 16, 16), (255, 255, 255)
_CHECK_PIXELS, _CHECK_GREYS = 16, ((102, 102, 102), (153, 153, 153))  # behind clear pixels
_NAMES = "backspace left up right down home end pageup pagedown insert delete escape".split()  # noqa: SIM905
_HACK_KEYS = {
    **{getattr(pygame, f"K_{name.upper()}"): key_code(name) for name in (*_NAMES, *(f"f{n}" for n in range(1, 13)))},
    **dict.fromkeys((pygame.K_RETURN, pygame.K_KP_ENTER), key_code("enter")),
}


class Display:
    """Opens the window. Raises `PipelineError` if there is no display."""

    def __init__(self, zoom: int | None = None) -> None:
        _connect()
        pygame.font.init()
        self._font, self._chosen_zoom = pygame.font.Font(None, _FONT_PIXELS), zoom
        self._size = _FIRST_SIZE
        self._shown: tuple[object, ...] = ()
        self._title = ""
        self._fit_window()

    def run(self, viewer: Viewer) -> None:
        while viewer.is_open:
            self.refresh(viewer)
            viewer.wait()

    def refresh(self, viewer: Viewer) -> None:
        for event in pygame.event.get():
            self._handle(event, viewer)
        viewer.tick()
        showing = viewer.drawing and viewer.drawing.frame, viewer.is_dithered, viewer.message
        if showing != self._shown:
            picture = viewer.picture
            if picture and (size := (picture.pixels.shape[1], picture.pixels.shape[0])) != self._size:
                self._size = size
                self._fit_window()
            self._paint(picture, viewer.message)
            self._shown = showing
        if (title := viewer.title) != self._title:
            self._title = title
            pygame.display.set_caption(escaped(title))

    def close(self) -> None:
        pygame.quit()

    def _handle(self, event: pygame.event.Event, viewer: Viewer) -> None:
        match event.type:
            case pygame.QUIT:
                viewer.is_open = False
            case pygame.KEYDOWN:
                self._on_key(event, viewer)
            case pygame.KEYUP:
                viewer.release(event.key)
            case pygame.MOUSEMOTION if event.buttons[0]:
                viewer.drag(*event.rel)
            case pygame.MOUSEWHEEL:
                viewer.drag(0, 0, event.y)
            case pygame.WINDOWEXPOSED | pygame.WINDOWSIZECHANGED:
                self._shown = ()

    def _on_key(self, event: pygame.event.Event, viewer: Viewer) -> None:
        typed = event.unicode if len(event.unicode) == 1 and " " <= event.unicode <= "~" else ""
        code = _HACK_KEYS.get(event.key, ord(typed or "\0"))
        is_command = event.mod & pygame.KMOD_CTRL and not event.mod & pygame.KMOD_ALT  # Windows sends AltGr as both
        name = typed.lower().strip() or pygame.key.name(event.key)
        if viewer.takes(code) and not is_command:
            viewer.press(event.key, code)
        elif name in ("+", "=", "-"):
            larger = min(self._zoom() + 1, max(self._zoom(), _zoom_within(self._size, _desktop())))
            self._chosen_zoom = max(self._zoom() - 1, 1) if name == "-" else larger
            self._fit_window()
        else:
            viewer.command(name)

    def _zoom(self) -> int:
        return _zoom_within(self._size, _surface().get_size())

    def _fit_window(self) -> None:
        """Sizes the window to the picture. One that is larger than the desktop shows its middle."""
        width, height = desktop = _desktop()
        zoom = self._chosen_zoom or _zoom_within(self._size, (width * 2 // 3, height * 2 // 3))
        zoom = min(zoom, _zoom_within(self._size, desktop))
        pygame.display.set_mode((min(self._size[0] * zoom, width), min(self._size[1] * zoom, height)), pygame.RESIZABLE)
        self._shown = ()

    def _paint(self, picture: Picture | None, message: str) -> None:
        window = _surface()
        image = picture and _as_surface(picture, self._zoom())
        if not image or image.get_size() != window.get_size():
            window.fill(_BORDER)
        if image:
            place = image.get_rect(center=window.get_rect().center)
            if image.get_flags() & pygame.SRCALPHA:
                _draw_checks(window, place.clip(window.get_rect()))
            window.blit(image, place)
        if message:
            wrap = max(window.get_width() - 2 * _MARGIN, _FONT_PIXELS)
            text = self._font.render("\n".join(map(escaped, message[:4000].split("\n"))), True, _INK, None, wrap)
            window.fill(_PAPER, (0, 0, window.get_width(), text.get_height() + 2 * _MARGIN))
            window.blit(text, (_MARGIN, _MARGIN))
        pygame.display.flip()


def _connect() -> None:
    """Connects to the display, or raises. With none, SDL would fall back on a driver that shows nothing."""
    is_chosen = bool(os.environ.get("SDL_VIDEODRIVER"))
    if sys.platform == "linux" and not (is_chosen or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise PipelineError(_NO_DISPLAY)
    try:
        pygame.display.init()
    except pygame.error as error:
        raise PipelineError(f"{_NO_DISPLAY} ({error})") from error
    if not is_chosen and pygame.display.get_driver() in ("offscreen", "dummy"):
        raise PipelineError(_NO_DISPLAY)


def _surface() -> pygame.Surface:
    surface = pygame.display.get_surface()
    assert surface
    return surface


def _desktop() -> tuple[int, int]:
    return pygame.display.get_desktop_sizes()[0]


def _zoom_within(size: tuple[int, int], room: tuple[int, int]) -> int:
    return max(1, min(room[0] // size[0], room[1] // size[1]))


def _as_surface(picture: Picture, zoom: int) -> pygame.Surface:
    height, width = picture.pixels.shape[:2]
    image = pygame.image.frombuffer(picture.pixels.ravel().data, (width, height), "P" if picture.palette else "RGB")
    if picture.palette:
        image.set_palette(picture.palette)
    if picture.alpha is not None:
        image = image.convert_alpha()
        pygame.surfarray.pixels_alpha(image)[:] = picture.alpha.T
    return image if zoom == 1 else pygame.transform.scale(image, (width * zoom, height * zoom))


def _draw_checks(window: pygame.Surface, place: pygame.Rect) -> None:
    for row, top in enumerate(range(place.top, place.bottom, _CHECK_PIXELS)):
        for column, left in enumerate(range(place.left, place.right, _CHECK_PIXELS)):
            window.fill(_CHECK_GREYS[(row + column) % 2], place.clip(left, top, _CHECK_PIXELS, _CHECK_PIXELS))

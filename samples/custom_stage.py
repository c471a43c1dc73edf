"""A stage in Python, which raises an event as a crowd forms and tints the video: custom_stage.py VIDEO [PEOPLE]"""

import sys

import mxbase


def main(video: str, people: str = "6") -> None:
    crowded: set[str] = set()

    def crowd(frame: mxbase.Frame, *, at_least: int) -> None:
        if len(frame.objects) < at_least:
            crowded.discard(frame.source)
            return
        if frame.source not in crowded:
            crowded.add(frame.source)
            frame.add_event("crowd", people=len(frame.objects))
        pixels = frame.picture.to_bgr()
        pixels[..., :2] //= 2
        frame.set_picture(pixels)

    stages = [
        {"type": "detect", "model": "yolox-nano", "classes": ["person"]},
        {"type": "crowd", "at_least": int(people)},
        {"type": "draw"},
        {"type": "write_video", "path": "{source}.mp4"},
    ]
    for result in mxbase.Pipeline({"stages": stages}, inputs=video, stages={"crowd": crowd}):
        for event in result.events:
            if event.type == "crowd":
                print(f"{result.time:.2f} s: a crowd of {event.fields['people']}")


if __name__ == "__main__":
    main(*sys.argv[1:])

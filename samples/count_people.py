"""Prints each person who crosses the middle of the picture: count_people.py VIDEO [MODEL]"""

import sys

import mxbase


def main(video: str, model: str = "yolox-nano") -> None:
    stages = [
        {"type": "detect", "model": model, "classes": ["person"], "min_score": 0.1},
        {"type": "track"},
        {"type": "count_line", "name": "middle", "from": [0.5, 0], "to": [0.5, 1]},
    ]
    pipeline = mxbase.Pipeline({"stages": stages}, inputs=video)
    for result in pipeline:
        for event in result.events:
            if event.type == "line_crossed":
                print(f"{result.time:.2f} s: person {event.fields['track']} went {event.fields['direction']}")
    for source in pipeline.summary.sources:
        line = source.lines["middle"]
        print(f"{source.name}: {source.frames} frames, {line.in_} in, {line.out} out")


if __name__ == "__main__":
    main(*sys.argv[1:])

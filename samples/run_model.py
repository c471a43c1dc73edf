"""Runs two models with no pipeline, the second on what the first finds: run_model.py IMAGE [DETECTOR [CLASSIFIER]]"""

import sys

import mxbase


def main(image: str, detector_name: str = "yolox-nano", classifier_name: str = "squeezenet") -> None:
    picture = mxbase.read_image(image)
    objects = mxbase.Model(detector_name, min_score=0.5).run(picture).objects
    classifier = mxbase.Model(classifier_name)
    for found, kinds in zip(objects, classifier.run_parts(picture, [one.box for one in objects]), strict=True):
        for kind in kinds.attributes.classes.get(classifier.name, []):
            print(f"{found.label} at {found.box.x0:.0f},{found.box.y0:.0f}: {kind.label} ({kind.score:.2f})")


if __name__ == "__main__":
    main(*sys.argv[1:])

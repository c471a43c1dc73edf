sources: {a: {detections: a.txt, size: [100, 100], fps: 10}, b: {detections: a.txt, size: [100, 100], fps: 10}}
stages: [{type: track, across_classes: true, sure_score: 0.5}, {type: write_jsonl}]

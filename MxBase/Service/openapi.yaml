openapi: 3.1.0
info:
  title: mxpipe serve
  version: "1"
  description: |
    Controls and shows one running pipeline. Later releases may add routes and fields, so ignore what you do not know.

    A server that has a token wants it on every route that does not say otherwise. Programs send it as a bearer token.
    A browser trades it for a cookie at `POST /api/v1/session`, which also serves `img`, `video` and `EventSource`.

    Every failure has an `Error` as its body. Any route may answer 400 (a wrong parameter or body), 401 (no valid token
    or cookie), 403 (a foreign `Host` or `Origin`),  413 (a body over 64 KiB), 415 (a body that is
    compressed or not `application/json`) or 503 (too many streams, or the pipeline is starting or being replaced).

    Names, labels and messages come from users and models: show them as text. In a path, a name is percent-encoded.
security: [{bearer: []}, {cookie: []}]

paths:
  /healthz:
    get:
      operationId: getHealth
      summary: Whether the pipeline runs. A camera that is down does not change that.
      security: []
      responses:
        "200":
          description: It runs, or is reloading.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        "503":
          description: It is starting or stopping, or a disk that it writes to is nearly full.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: getMetrics
      summary: Counters for Prometheus.
      responses:
        "200":
          description: The text format, version 0.0.4.
          content: {text/plain: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Error"}
  /openapi.yaml:
    get:
      operationId: getDescription
      summary: This file.
      security: []
      responses:
        "200":
          description: The description.
          content: {application/yaml: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/session:
    get:
      operationId: getSession
      summary: Whether the caller must still log in.
      security: []
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: logIn
      summary: Trades the token for a cookie, which is HttpOnly and SameSite=Strict, and lasts 30 days.
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [token], properties: {token: {type: string}}}
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: logOut
      summary: Makes the browser drop its cookie.
      security: []
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/pipeline:
    get:
      operationId: getPipeline
      summary: The pipeline's state, and its stages with their times.
      responses:
        "200": {$ref: "#/components/responses/Pipeline"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/reload:
    post:
      operationId: reload
      summary: Reads the file again, checks it, loads its models, and only then replaces the pipeline.
      description: >
        It answers when the new pipeline runs. 422 means that the file is wrong and the old pipeline runs on: the
        message has a line `file:line:column: mistake` for each mistake. 409 means that another reload is under way.
      responses:
        "200": {$ref: "#/components/responses/Pipeline"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/sources:
    get:
      operationId: listSources
      summary: Every source, by name. The latest 100 that have ended stay until they are removed.
      responses:
        "200":
          description: The sources.
          content:
            application/json:
              schema:
                type: object
                required: [sources]
                properties: {sources: {type: array, items: {$ref: "#/components/schemas/Source"}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: addSource
      summary: Adds a source, and does not wait for it to open.
      description: >
        403 means that its scheme or folder is not allowed, 409 that the name is in use, and 422 that a key is wrong.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, uri]
              description: Further keys are `substream` and those of the `decode` stage, such as `loop`.
              properties:
                name:
                  type: string
                  description: At most 200 bytes, with no slash, no control character and no dot first.
                  minLength: 1
                  maxLength: 200
                uri: {type: string, description: A URL or the path of one video file. Variables are not expanded.}
              additionalProperties: {type: [string, number, boolean]}
      responses:
        "201": {$ref: "#/components/responses/Source"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sources/{name}:
    parameters: [{$ref: "#/components/parameters/Name"}]
    get:
      operationId: getSource
      summary: One source.
      responses:
        "200": {$ref: "#/components/responses/Source"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: removeSource
      summary: Removes a source. One of the file's comes back with the next reload.
      description: 409 means that a stage makes it.
      responses:
        "204": {description: It is closing.}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sources/{name}/snapshot.jpg:
    parameters: [{$ref: "#/components/parameters/Name"}]
    get:
      operationId: getSnapshot
      summary: The latest picture, also of a source that is down or has ended. It answers at once, so it can be polled.
      description: 404 means that there is no such source, or that it has given no picture yet.
      parameters:
        - name: annotated
          in: query
          description: Whether to draw objects, lines and zones. What the pipeline redacts is hidden either way.
          schema: {type: boolean, default: false}
        - name: width
          in: query
          description: As for previews; by default the picture's own.
          schema: {type: integer, minimum: 1, maximum: 16384}
      responses:
        "200":
          description: The picture.
          content: {image/jpeg: {}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sources/{name}/preview.mjpg:
    parameters: [{$ref: "#/components/parameters/Name"}]
    get:
      operationId: getPreview
      summary: Annotated Motion JPEG of one source, for `img` or a player. It ends when the source is removed.
      parameters: [{$ref: "#/components/parameters/Width"}]
      responses:
        "200":
          description: Parts as for `/api/v1/previews`.
          content: {multipart/x-mixed-replace: {}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/previews:
    get:
      operationId: getPreviews
      summary: Annotated pictures of many sources over one connection, for `fetch`. It lasts through reloads.
      description: |
        Each source's latest picture comes at once, and then up to 10 a second; fewer if many are watched.
        A slow reader gets fewer, never older ones. Each part is as below, with lines that end in CR LF.
        While there is no picture, a further CR LF comes between parts every second: skip it.

            --frame
            Content-Type: image/jpeg
            Content-Length: 31245
            X-Source: the name, percent-encoded

            the JPEG's bytes, then CR LF
      parameters:
        - name: source
          in: query
          description: Repeat it for several. By default all, and those added later. Unknown names give nothing.
          schema: {type: array, items: {type: string}}
        - {$ref: "#/components/parameters/Width"}
      responses:
        "200":
          description: Parts without end.
          content: {multipart/mixed: {}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/counts:
    get:
      operationId: getCounts
      summary: Each line's and zone's counts over time, by the server's clock, for up to 24 hours since it started.
      parameters:
        - {$ref: "#/components/parameters/Source"}
        - name: interval
          in: query
          description: Seconds in a bucket. Buckets start at its multiples since 1970.
          schema: {type: integer, minimum: 10, maximum: 86400, multipleOf: 10, default: 60}
        - name: buckets
          in: query
          description: How many. The last is the present one, which is still filling.
          schema: {type: integer, minimum: 1, maximum: 1440, default: 60}
      responses:
        "200":
          description: The counts.
          content: {application/json: {schema: {$ref: "#/components/schemas/Counts"}}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/events:
    get:
      operationId: listEvents
      summary: Of the latest 10,000 events, those that match, newest first.
      parameters:
        - {$ref: "#/components/parameters/Source"}
        - {$ref: "#/components/parameters/Type"}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - {name: before, in: query, description: Only those with a lower `sequence`., schema: {type: integer, minimum: 0}}
      responses:
        "200":
          description: The events.
          content:
            application/json:
              schema:
                type: object
                required: [events]
                properties: {events: {type: array, items: {$ref: "#/components/schemas/Event"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/events/stream:
    get:
      operationId: streamEvents
      summary: Events as they happen. It lasts through reloads.
      description: >
        Each is an unnamed server-sent event, so `onmessage` gets it. Its `data` is an `Event`, and its `id` that event's
        `sequence`. With `after` or the header `Last-Event-ID`, which wins, the stored events after that one come first.
      parameters:
        - {$ref: "#/components/parameters/Source"}
        - {$ref: "#/components/parameters/Type"}
        - {name: after, in: query, schema: {type: integer, minimum: 0}}
        - {name: Last-Event-ID, in: header, schema: {type: integer}}
      responses:
        "200":
          description: Events without end.
          content: {text/event-stream: {}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/files/{path}:
    get:
      operationId: getFile
      summary: A clip or an event's snapshot, from the output folder. Events give the whole link.
      description: A clip gives 404 until its recording ends, some seconds after its event. `HEAD` tells when it is there.
      parameters:
        - {name: path, in: path, required: true, description: It may hold slashes., schema: {type: string}}
        - {name: Range, in: header, description: One range of bytes., schema: {type: string}}
      responses:
        "200":
          description: The file.
          content: {video/mp4: {}, video/x-matroska: {}, image/jpeg: {}}
        "206":
          description: The range.
          content: {video/mp4: {}, video/x-matroska: {}, image/jpeg: {}}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    cookie:
      type: apiKey
      in: cookie
      name: mxpipe_8080
      description: The name ends in the server's port.

  parameters:
    Name: {name: name, in: path, required: true, schema: {type: string}}
    Source: {name: source, in: query, description: Only of this source., schema: {type: string}}
    Type: {name: type, in: query, description: Only of this type., schema: {type: string}}
    Width:
      name: width
      in: query
      description: Rounded up to 320, 640, 1280 or 1920, or else the picture's own. A picture is never enlarged.
      schema: {type: integer, minimum: 1, maximum: 16384, default: 640}

  responses:
    Error:
      description: A failure.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Session:
      description: The caller's standing.
      content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}
    Pipeline:
      description: The pipeline.
      content: {application/json: {schema: {$ref: "#/components/schemas/Pipeline"}}}
    Source:
      description: The source.
      content: {application/json: {schema: {$ref: "#/components/schemas/Source"}}}

  schemas:
    Error:
      type: object
      required: [error]
      properties: {error: {type: string, description: For people. It may have several lines.}}
    State: {enum: [starting, running, reloading, stopping]}
    Health:
      type: object
      required: [state]
      properties:
        state: {$ref: "#/components/schemas/State"}
        disk_low: {type: boolean}
    Session:
      type: object
      required: [token_required, authenticated]
      properties:
        token_required: {type: boolean}
        authenticated: {type: boolean, description: True also where no token is required.}

    Pipeline:
      type: object
      required: [file, version, state, generation, started, seconds, frames, dropped, fps, latency_ms, workers, stages,
                 allowed]
      description: >
        Counters start again with each `generation`. `fps`, `latency_ms`, `ms_per_frame` and `load` cover about the last
        five seconds.
      properties:
        file: {type: string, description: The pipeline file's name without its folder.}
        version: {type: string, description: Of MxBase.}
        state: {$ref: "#/components/schemas/State"}
        generation: {type: integer, description: How many pipelines have started. It is 0 while the first loads.}
        started: {type: string, format: date-time, description: When the server started.}
        seconds: {type: number, description: How long this generation has run.}
        frames: {type: integer}
        dropped: {type: integer}
        fps: {type: number}
        latency_ms:
          type: object
          required: [p50, p95, p99]
          properties: {p50: {type: number}, p95: {type: number}, p99: {type: number}}
        workers: {type: integer}
        stages: {type: array, description: Each comes after its inputs., items: {$ref: "#/components/schemas/Stage"}}
        allowed:
          type: object
          description: What a source that is added over HTTP may name.
          required: [schemes, folders]
          properties:
            schemes: {type: array, items: {type: string}}
            folders: {type: array, items: {type: string}}
    Stage:
      type: object
      required: [name, type, inputs, sources, frames, seconds, ms_per_frame, load]
      properties:
        name: {type: string}
        type: {type: string}
        inputs: {type: array, items: {type: string}, description: Names of stages.}
        sources: {type: array, items: {type: string}, description: Those that it acts on; all if it is empty.}
        frames: {type: integer}
        seconds: {type: number, description: Added up over all threads.}
        ms_per_frame: {type: number}
        load: {type: number, description: How many cores it keeps busy.}

    Source:
      type: object
      required: [name, uri, origin, state, live, frames, objects, asleep, dropped, outages, fps, present, lines, zones, figures]
      properties:
        name: {type: string}
        uri: {type: string, description: Without any password.}
        origin: {enum: [file, api, stage], description: What made it. A stage such as `mosaic` makes a source.}
        state:
          description: It is `pending` until its first frame, also while a camera connects and after a reload.
          enum: [pending, running, down, done, failed]
        error: {type: string, description: Its first failure or why it is down.}
        live: {type: boolean}
        width: {type: integer, description: Absent until its first frame. So is `height`.}
        height: {type: integer}
        frames: {type: integer}
        objects: {type: integer, description: Added up over all frames.}
        asleep: {type: integer, description: Those of its frames that it slept through.}
        dropped: {type: integer}
        outages: {type: integer}
        fps: {type: number, description: Over about the last five seconds.}
        present:
          type: object
          description: How many objects of each label its latest frame has.
          additionalProperties: {type: integer}
        lines:
          type: object
          description: Running totals by name.
          additionalProperties:
            type: object
            required: [in, out, classes]
            properties:
              in: {type: integer}
              out: {type: integer}
              classes:
                type: object
                additionalProperties:
                  {type: object, required: [in, out], properties: {in: {type: integer}, out: {type: integer}}}
        zones:
          type: object
          additionalProperties:
            type: object
            required: [count, entered]
            properties: {count: {type: integer}, entered: {type: integer}}
        figures:
          type: array
          description: Its lines and zones.
          items:
            type: object
            required: [name, kind, points]
            properties:
              name: {type: string}
              kind: {enum: [line, zone]}
              points:
                type: array
                description: Each is x and y, as fractions of the width and height. A line has `from` and `to`.
                items: {type: array, items: {type: number}, minItems: 2, maxItems: 2}

    Counts:
      type: object
      required: [start, interval, series]
      properties:
        start: {type: string, format: date-time, description: Of the first bucket.}
        interval: {type: integer}
        series:
          type: array
          items:
            type: object
            required: [source, kind, name, in, out]
            description: Each list has a number for each bucket, oldest first. A zone's are its entries and exits.
            properties:
              source: {type: string}
              kind: {enum: [line, zone]}
              name: {type: string}
              in: {type: array, items: {type: integer}}
              out: {type: array, items: {type: integer}}
              peak: {type: array, items: {type: integer}, description: For a zone the most that were in it at once.}

    Event:
      type: object
      required: [sequence, received, id, type, source, time]
      description: As in every other output, with `sequence`, `received` and the two links added.
      properties:
        sequence: {type: integer, description: It grows with each event and stays below 2^53.}
        received: {type: string, format: date-time, description: By the server's clock.}
        id: {type: string}
        type: {type: string, examples: [line_crossed, source_down, source_up]}
        source: {type: string}
        time: {type: number, description: Seconds since the source's first frame.}
        timestamp: {type: string, format: date-time}
        clip_url: {type: string, description: A path on this server. It needs `record_clips` as does `snapshot_url`.}
        snapshot_url: {type: string}
      additionalProperties: {description: "The fields of its type, such as `name`, `direction`, `label` and `track`."}

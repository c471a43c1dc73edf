"""publish_mqtt and webhook, and the outbox that they share."""

import signal
import socket
import ssl

import pytest

from event_servers import MOSQUITTO, PASSWORD, Broker, Receiver, make_certificate
from live_run import wait_for, write_pipeline
from rtsp_server import HOST
from walkers import COUNT, events_of, live_walkers, run, walkers

JSONL = {"type": "write_jsonl"}


@pytest.fixture
def broker(tmp_path):
    if not MOSQUITTO:
        pytest.skip("needs mosquitto, which ./mx test installs")
    broker = Broker(tmp_path / "broker")
    yield broker
    broker.close()


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


def tracks(events):
    return [event["track"] for event in events]


def first_failure(launch, workspace, stage):
    running = launch({"hall": live_walkers(workspace)}, *COUNT, stage)
    running.until(lambda: "cannot deliver" in running.log())
    running.kill()
    return running.log()


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_mqtt_gets_the_chosen_events_and_a_name_stays_one_level(workspace, broker, protocol):
    broker.start()
    zone = {"type": "zone", "polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]}
    mqtt = {"type": "publish_mqtt", "url": broker.url, "protocol": protocol, "events": ["line_crossed"]}
    run(workspace, {"a/+#{type}é": walkers(workspace, 3)}, zone, JSONL, mqtt)
    wait_for(lambda: len(broker.events()) >= 3)
    crossings = [event for event in events_of(workspace.records()) if event["type"] == "line_crossed"]
    assert broker.messages() == [("mxbase/a%2F%2B%23{type}é/line_crossed", event) for event in crossings]
    assert broker.log().count("q1, r0") == 3


def test_killing_the_broker_and_then_the_run_loses_nothing(workspace, broker, launch):
    broker.start()
    mqtt = {"type": "publish_mqtt", "url": broker.url}
    running = launch({"hall": live_walkers(workspace)}, *COUNT, JSONL, mqtt)

    def more_events():
        wanted = len(running.events()) + 2
        running.until(lambda: len(running.events()) >= wanted)

    def delivered():
        return list({event["id"]: event for event in broker.events()}.values())

    running.until(broker.events)
    broker.kill()
    more_events()
    broker.close()
    broker.start()
    # A broker that is killed loses what its subscriber has not had yet.
    wanted = len(running.events())
    running.until(lambda: "again" in running.log() and len(delivered()) >= wanted)
    broker.kill()
    more_events()
    expected = events_of(running.records())
    running.more_frames(100)
    running.kill()
    assert len(delivered()) < len(expected)

    broker.close()
    broker.start()
    assert "wait from an earlier run" in run(workspace, {"other": walkers(workspace, 1)}, mqtt).stderr
    wait_for(lambda: delivered()[-1]["source"] == "other")
    assert delivered()[: len(expected)] == expected


def test_mqtts_checks_the_certificate_and_the_password(workspace, broker, launch):
    mqtt = {"type": "publish_mqtt"} | broker.start_guarded()
    run(workspace, {"hall": walkers(workspace, 1)}, mqtt)
    wait_for(broker.events)
    log = first_failure(launch, workspace, mqtt | {"password": "wrong-s3cret"})
    assert "Not authorized" in log
    assert "s3cret" not in log
    del mqtt["ca_file"]
    assert "certificate" in first_failure(launch, workspace, mqtt)
    broker.close()
    mqtt |= broker.start_guarded(address="127.0.0.2")
    assert "host name" in first_failure(launch, workspace, mqtt)


def test_mqtt_shows_a_client_certificate(workspace, broker, launch):
    own = make_certificate(workspace.folder)
    mqtt = {"type": "publish_mqtt"} | broker.start_guarded(f"cafile {own}", "require_certificate true")
    assert "cert_file" in first_failure(launch, workspace, mqtt)
    assert not broker.events()
    run(workspace, {"hall": walkers(workspace, 1)}, mqtt | {"cert_file": "server.crt", "key_file": "server.key"})
    wait_for(broker.events)


def test_mqtt_gives_up_on_a_broker_that_takes_no_connection(workspace, launch):
    # With its backlog full, the system lets further calls go unanswered.
    with socket.create_server((HOST, 0), backlog=0) as deaf, socket.create_connection(deaf.getsockname()):
        mqtt = {"type": "publish_mqtt", "url": f"{HOST}:{deaf.getsockname()[1]}"}
        assert "no answer within 10 s" in first_failure(launch, workspace, mqtt)


def test_set_takes_maps_and_text_in_brackets(workspace, receiver):
    options = ["--set", "webhook.headers={X-Site: north}", "--set", "write_jsonl.path=[a] {source}.jsonl"]
    run(workspace, {"hall": walkers(workspace, 1)}, JSONL, {"type": "webhook", "url": receiver.url}, options=options)
    assert receiver.requests[0][1]["X-Site"] == "north"
    assert (workspace.out / "[a] hall.jsonl").exists()


def test_an_event_that_the_broker_forbids_blocks_no_other(workspace, broker):
    (broker.folder / "acl").write_text("topic readwrite mxbase/good/#\n")
    broker.start("acl_file acl")
    sources = {"bad": walkers(workspace, 2), "good": walkers(workspace, 2)}
    result = run(workspace, sources, {"type": "publish_mqtt", "url": broker.url}, status=1)
    assert "2 event(s) were refused" in result.stderr
    wait_for(lambda: len(broker.events()) == 2)


def test_a_webhook_gets_events_and_headers_after_an_outage(workspace, receiver):
    statuses = [503]
    receiver.answer = lambda _: statuses.pop() if statuses else 200
    hook = {"type": "webhook", "url": receiver.url, "token": "t0ken", "headers": {"X-Site": "north"}, "drain": 60}
    run(workspace, {"hall": walkers(workspace, 3)}, JSONL, hook)
    assert receiver.events == events_of(workspace.records())
    path, headers = receiver.requests[-1]
    assert path == "/hook"
    assert (headers["Authorization"], headers["X-Site"]) == ("Bearer t0ken", "north")
    assert (headers["Content-Type"], headers["Idempotency-Key"]) == ("application/json", receiver.events[-1]["id"])


def test_https_checks_the_certificate(workspace, receiver, launch):
    certificate = make_certificate(workspace.folder)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, workspace.folder / "server.key")
    receiver.get_request = lambda: (context.wrap_socket(receiver.socket.accept()[0], server_side=True), None)
    hook = {"type": "webhook", "url": receiver.url.replace("http", "https")}
    assert "certificate" in first_failure(launch, workspace, hook)
    assert not receiver.requests
    run(workspace, {"hall": walkers(workspace, 1)}, hook | {"ca_file": certificate})
    assert receiver.events


@pytest.mark.parametrize(("status", "patience"), [(422, 300), (500, 0)])
def test_an_event_that_always_fails_blocks_no_other(workspace, receiver, status, patience):
    receiver.answer = lambda event: status if event["track"] == 2 else 200
    hook = {"type": "webhook", "url": receiver.url, "patience": patience, "drain": 60}
    assert "1 event(s) were refused" in run(workspace, {"hall": walkers(workspace, 4)}, hook, status=1).stderr
    assert tracks(receiver.events) == [1, 3, 4]


def test_a_full_outbox_keeps_the_newest_for_the_next_run(workspace, receiver):
    receiver.answer = lambda _: 307
    hook = {"type": "webhook", "url": receiver.url, "outbox_mb": 0.001, "drain": 0.1}
    log = run(workspace, {"hall": walkers(workspace, 20)}, hook, status=1).stderr
    receiver.answer = lambda _: 200
    run(workspace, {"hall": walkers(workspace, 1)}, hook | {"events": ["source_down"], "drain": 60})
    kept = len(receiver.events)
    assert 0 < kept < 20
    assert tracks(receiver.events) == list(range(21 - kept, 21))
    assert f"{20 - kept} event(s) found no room in the outbox; {kept} event(s) remain" in log
    assert {path for path, _ in receiver.requests} == {"/hook"}


def test_mute_servers_hold_up_neither_video_nor_a_stop_and_no_secret_shows(workspace, receiver, launch):
    address = receiver.mute_address
    hook = {"type": "webhook", "url": f"http://mx:s3cret@{address}/s3cret?s3cret", "headers": {"X-Key": "s3cret"}}
    mqtt = {"type": "publish_mqtt", "url": address, "username": "mx", "password": PASSWORD, "drain": 3600}
    running = launch({"hall": live_walkers(workspace)}, *COUNT, hook | {"token": "s3cret", "drain": 3600}, mqtt, JSONL)
    running.until(lambda: len(running.events()) >= 2)
    assert "in use by another program" in workspace.mxpipe("run", "pipeline.yaml", status=2).stderr
    assert running.interrupt() in (0, 128 + signal.SIGINT)
    assert running.log().count("remain in") == 2
    assert "s3cret" not in running.log() + workspace.mxpipe("explain", "pipeline.yaml").stdout
    assert not any(b"s3cret" in path.read_bytes() for path in workspace.out.iterdir())


@pytest.mark.parametrize(
    ("stage", "complaint"),
    [
        ({"type": "webhook", "url": "file:///s3cret"}, "'url' must have the form"),
        ({"type": "webhook", "url": "http://127.0.0.1", "token": "s3cret\r\nX: y"}, "one line"),
        ({"type": "webhook", "url": "http://127.0.0.1", "headers": {"X": "s3cret\nY: z"}}, "one line"),
        ({"type": "webhook", "url": "http://127.0.0.1", "headers": {"X: s3cret": "y"}}, "a header's name"),
        ({"type": "webhook", "url": "http://127.0.0.1", "outbox": "{source}.db"}, "takes no placeholder"),
        ({"type": "webhook", "url": "http://127.0.0.1", "outbox": ""}, "must name a file"),
        ({"type": "publish_mqtt", "url": "mqtt://mx:s3cret@127.0.0.1:99999"}, "'url' must have the form"),
        ({"type": "publish_mqtt", "url": "127.0.0.1", "topic": "a/#"}, "no '+', '#'"),
        ({"type": "publish_mqtt", "url": "127.0.0.1", "topic": "a/{source"}, "placeholders"),
        ({"type": "publish_mqtt", "url": "127.0.0.1", "ca_file": "pipeline.yaml"}, "needs an https or mqtts URL"),
    ],
)
def test_check_reports_mistakes_without_secrets(workspace, stage, complaint):
    result = workspace.mxpipe("check", write_pipeline(workspace, {}, [stage]), status=2)
    assert complaint in result.stderr
    assert "s3cret" not in result.stderr

from kombu.transport import filesystem

from annotator.settings import Settings


def test_a_message_is_not_seen_until_it_is_whole(workspace, monkeypatch):
    from worker.app import create_app  # Importing it makes folders in the installation's home.

    app, messages, seen = create_app(Settings()), workspace.settings.home / "broker/messages", []
    # Kombu locks the file between creating it and filling it.
    monkeypatch.setattr(filesystem, "lock", lambda *_: seen.append(list(messages.iterdir())))
    app.send_task("job", [7], queue="heavy")
    assert seen == [[]]
    with app.connection() as connection:
        assert connection.default_channel.basic_get("heavy", no_ack=True).payload[0] == [7]


def test_a_damaged_message_is_passed_over_and_none_expires(workspace):
    from worker.app import create_app

    app = create_app(Settings())
    app.send_task("job", [1], queue="heavy")
    next((workspace.settings.home / "broker/messages").iterdir()).write_text('{"body": "')
    app.send_task("job", [2], queue="heavy")
    with app.connection() as connection:
        # Kombu gives messages of the same millisecond in any order.
        taken = [connection.default_channel.basic_get("heavy", no_ack=True) for _ in range(3)]
    assert [message.payload[0] for message in taken if message] == [[2]]
    assert "options" not in app.conf.beat_schedule["turn"]

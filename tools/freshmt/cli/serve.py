"""`freshmt serve`."""

from freshmt.cli.common import Args, Commands, command, project_of


def add_commands(commands: Commands) -> None:
    parser = command(commands, "serve", serve)
    parser.add_argument("--host", help="address to listen on (default: server.host)")
    parser.add_argument("--port", type=int, help="0 takes any free one (default: server.port)")


def serve(args: Args) -> None:
    """translate and take post-edits over HTTP, following the live release"""
    from freshmt.serve.running import run_server

    run_server(project_of(args), args.host, args.port)

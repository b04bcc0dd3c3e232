# Copy what you need to config/berth.yaml, and restart Berth. Changes to `env` and `templates` need no restart.
# Every section and setting is optional.
# Single values, such as the port, go in `.env`. docs/reference/settings.md lists both kinds, with their defaults.

# Variables for every workspace, such as your company's mirrors. A workspace's own `env` wins.
env:
  PIP_INDEX_URL: https://mirror.example.com/pypi/simple

# Images that a devcontainer.json or a template made in the console may name, besides those that this file uses.
images: ["python:*"]

# Named workspaces. One called `default` always exists. Clients name one in a call, or use /mcp/<name>.
workspaces:
  default:
  site:
    # An existing folder to serve as its files. Unset: a new one in the data folder.
    # dir: /home/you/site

    # Who sees it, besides owners. Unset: every member.
    members: [ada]
    # The container image, on the `docker` runtime. Unset: BERTH_IMAGE.
    image: berth-sandbox
    # public: the internet, but no private address. allowlist: `allow_hosts` only. none: nothing.
    # full: a real interface, with no network isolation. Unset: BERTH_NETWORK.
    network: allowlist
    # Public hosts to reach in `allowlist` mode, besides BERTH_NETWORK_ALLOW.
    allow_hosts: [github.com, "*.example.com"]
    # Hosts to reach although their addresses are private, besides BERTH_NETWORK_PRIVATE_HOSTS.
    private_hosts: ["staging.internal:8443"]
    # Allows `sudo`, for system packages, on the `docker` runtime. Not with `dir`. Unset: BERTH_ROOT.
    root: false
    # Variables for commands. Secrets do not belong here.
    env:
      TZ: Europe/Berlin
    # Names of stored secrets (`berth secret set`) that commands get as variables.
    secrets: []
    # Lets the file tools reach the sandbox's whole file system, not only /workspace.
    full_access: false
    # Stops after this long unused, and starts again at the next call; 0 never stops. Unset: BERTH_IDLE_MINUTES.
    idle_minutes: 30
    limits:
      # These three hold on the `docker` runtime only. `pids` counts processes and threads.
      memory_mb: 4096
      cpus: 2
      pids: 2048
      # A soft budget for its files and home; 0 for none. Unset: BERTH_DISK_MB, or none with `dir`.
      disk_mb: 10240
    # Applies on top of the server's `policy` below, in the same form.
    policy:
      orders: Run `npm test` before you report.

# What agents make disposable workspaces from. One called `default` applies where none is named.
# A template also takes every setting of a workspace but `dir`.
templates:
  node:
    # Tells agents and people what it is for.
    description: The web app, with its packages installed
    # A repository to clone. End it with #name for a branch or tag.
    git_url: https://git.example.com/team/app.git#main
    # Runs once in each new workspace, after its files are there.
    setup: npm ci
    # Follows the repository's devcontainer.json, after `setup`.
    devcontainer: false
    # Processes that are kept running, in the order in which they start. A command alone will do.
    services:
      web:
        command: npm run dev
        cwd: site
        # It is ready once it has printed this, and listens there.
        wait_for: ready in
        wait_for_port: 5173
    # Runs `setup` once instead, and makes each workspace as a copy of the result.
    prebuild: true
    # How many copies are kept running, to be handed over at once.
    pool: 1
    # An owner's git connection, with which `prebuild` reads a private repository.
    # git_connection: ada/git.example.com
    # How long cloning, and then `setup`, may each take.
    setup_timeout_minutes: 15
    # How long its workspaces live. Unset: BERTH_TTL_MINUTES.
    ttl_minutes: 480

# Quotas for single members, by name.
quotas:
  ada:
    # Disposable workspaces, in place of BERTH_QUOTA_WORKSPACES.
    workspaces: 20
    # What they may hold together, in place of BERTH_QUOTA_DISK_MB.
    disk_mb: 51200

# What agents may do. Every call has a tier: open runs, notify runs and tells you, ask waits for approval, deny refuses.
policy:
  # The tiers to start from: read-only, careful or autonomous.
  preset: autonomous
  # Tiers by tool or group.
  tools:
    share_preview: ask
  # Switches tool groups on or off.
  groups:
    browser: true
  # Tiers by command or by path. `open` lifts the tier of what it matches; the others raise it.
  rules:
    - tier: ask
      # One pattern or a list, of plain words and *.
      command: git push
      # Shown to the agent and to whoever approves.
      reason: Pushes are reviewed first.
    - tier: deny
      # One glob or a list.
      path: deploy/**
      # What the rule leaves out.
      except: deploy/README.md
      # Limits the rule to these tools or groups.
      tool: files
      # Leaves reading alone.
      changes_only: true
  # Standing orders for every agent.
  orders: Work on a branch, never on main.
  # Standing orders by the name of a token or grant.
  client_orders:
    notion: Write your summary on the page that you were asked from.

# A coding agent in the workspace, which other agents hand work to. With this section, `delegate_task` is listed.
delegate:
  # Runs with the prompt on its input and in $DELEGATE_PROMPT.
  command: my-agent --session "$DELEGATE_SESSION"
  # Runs for `continue_task_id`, with the same $DELEGATE_SESSION as the earlier task.
  continue_command: my-agent --resume "$DELEGATE_SESSION"
  # How long either may run.
  timeout_minutes: 60

# Projects, for project_list_apps, project_get_context, mission_log_decision and codex_generate_prompt.
projects:
  Storefront:
    description: The shop that customers see.
    status: In beta
    repository: https://example.com/acme/storefront.git
    stack: [TypeScript, PostgreSQL]
    # What an agent should know before it starts.
    context: Prices are stored in cents. Checkout is behind a feature flag.
    # These go into every generated prompt.
    constraints: [Add no dependency without asking.]
    # The project's page in Notion: an id or a link.
    notion_page: https://www.notion.so/Storefront-0123456789abcdef0123456789abcdef
    # The page or database for its decisions. Default: notion_page, then the connection's root page.
    decisions_page: https://www.notion.so/Decisions-fedcba9876543210fedcba9876543210

# More language servers, for lsp_query and lsp_rename. They come before the built-in ones for TypeScript and Python.
language_servers:
  go:
    # Starts it in the workspace, speaking on its standard streams.
    command: gopls
    # The language id for each file extension.
    languages: { go: go }
    # Files that mark and configure a project.
    project_files: [go.mod]
    # What an agent is told to run if the server is missing.
    install: go install golang.org/x/tools/gopls@latest
    # The server's initializationOptions.
    options: { staticcheck: true }

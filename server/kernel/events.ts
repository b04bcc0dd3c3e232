import { EventEmitter } from 'node:events';

/** Each event's arguments, by its name. A part adds the events that it emits to this interface. */
export interface EventMap {
  /** A credential ended or was narrowed, a workspace was unshared or deleted, or a preview was stopped. The guard checks all that is open. */
  'access.changed': [];
  /** The `templates` and `env` of the settings have been read anew from the configuration file. */
  'configuration.changed': [];
}

/** The one stream of what happens in the server. Listeners run before `emit` returns, so they must be quick and not throw. */
export class Events extends EventEmitter<EventMap> {
  constructor() {
    super();
    this.setMaxListeners(0);
  }
}

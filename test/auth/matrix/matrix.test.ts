import { afterEach, beforeAll, describe, expect } from 'vitest';
import { declaredSurface } from '../../api/declared.ts';
import { testRoutes } from './routes.ts';
import { useScene, VARIABLES } from './scene.ts';
import { testTools } from './tools.ts';

// From the server's own router and catalog, so that a new route or tool is tried without anyone adding it.
const { routes, tools } = await declaredSurface(VARIABLES);
const scene = useScene();
let state: object;

beforeAll(async () => {
  state = await scene.state();
});

// Every test is also held to this: nothing got through, and nothing changed.
afterEach(async () => {
  const [faults, earlier] = [scene.faults.splice(0), state];
  state = await scene.state();
  expect(faults).toEqual([]);
  expect(state).toEqual(earlier);
});

describe('routes', () => testRoutes(scene, routes));
describe('tools', () => testTools(scene, tools));

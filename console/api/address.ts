import { useLocation } from 'wouter';
import { useSearch } from 'wouter/use-browser-location';
import { type Query, withQuery } from './request.ts';

/** What is chosen within a page lives in its address, so that reloading, Back and links all work. */
export function useChoices(): {
  chosen: URLSearchParams;
  linkTo(choices: Query): string;
  choose(choices: Query): void;
} {
  const [path, navigate] = useLocation();
  const linkTo = (choices: Query): string => withQuery(path, choices);
  return { chosen: new URLSearchParams(useSearch()), linkTo, choose: (choices) => navigate(linkTo(choices)) };
}
